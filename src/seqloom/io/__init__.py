"""Bytes: files as lines of text, the limits on them, and outputs that appear whole or not at all."""
