"""Data, scores and models as a person reads them in a terminal."""
