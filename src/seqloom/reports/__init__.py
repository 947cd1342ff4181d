"""Choosing a model and understanding one: `compare`, `explain` and `tour`."""
