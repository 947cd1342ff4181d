"""Examples: reading them, holding some out, and scoring predictions against them."""
