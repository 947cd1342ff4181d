"""Office documents and markup. Each parser tells a `Draft` where the text lies."""
