"""Pretrained tables: choosing them for the data, fetching them, and making them small."""
