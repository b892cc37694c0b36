"""Two runs against the same labels: what changed, box by box, and whether the difference is noise."""
