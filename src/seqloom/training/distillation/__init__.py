"""Learning from a larger model's scores on unlabelled text."""
