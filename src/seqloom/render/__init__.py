"""Blocks of text, tables and charts, drawn for a terminal or as a page."""
