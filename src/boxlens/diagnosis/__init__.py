"""Why each box got its verdict, and what the errors add up to."""
