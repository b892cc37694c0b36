"""The state of one browser session, and the link that restores it."""
