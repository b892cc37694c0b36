"""Figures by field, and the search for slices where a run is weak or has become worse."""
