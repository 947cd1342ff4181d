"""Writing examples for other tools, and tables for spreadsheets."""
