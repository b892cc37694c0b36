"""Whether what the page shows is still current: its connection, and its files on disk."""
