"""Non-maximum suppression: a stage before matching, which compares predictions with each other."""
