"""Writers of labels, one module a format."""
