"""Examples: reading, checking and writing them, holding some out, and scoring predictions against them."""
