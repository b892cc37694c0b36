"""What one browser is looking at, and its link."""
