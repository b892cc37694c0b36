"""Browser modules that several pages share."""
