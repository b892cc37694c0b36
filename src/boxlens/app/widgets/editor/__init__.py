"""The server's side of the editor of labels, which Review and Inspect share."""
