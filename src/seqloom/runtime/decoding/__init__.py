"""From each token's tag scores to spans."""
