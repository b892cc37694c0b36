"""A paged gallery of crops, each of which opens its box on Inspect."""
