"""Finding wrong labels, keeping what reviewers decide about them, and correcting them."""
