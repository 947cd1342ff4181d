"""Training candidates on one split within a budget, and choosing the cheapest that is good enough."""
