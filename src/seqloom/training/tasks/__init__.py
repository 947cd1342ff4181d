"""What each task learns from, its loss, and its score."""
