"""Tokens, windows, tag schemes and features: everything that training and prediction must do alike."""
