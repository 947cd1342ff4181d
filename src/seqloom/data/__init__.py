"""Examples: reading, checking and writing them, and holding some out."""
