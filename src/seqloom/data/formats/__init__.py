"""A reader for each format. `choice.py` lists them, and tells which one a file is in."""
