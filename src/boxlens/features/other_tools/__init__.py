"""Why another tool printed another figure: which tool gives it, and the way from it to ours."""
