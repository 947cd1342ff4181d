"""De-identification on real medical prose: what goes needlessly, and what is planted and stays."""
