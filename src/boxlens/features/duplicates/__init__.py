"""Objects with more than one box, and what suppression would do about them."""
