"""Plotly figures, as plain dicts: building them through plotly's classes would cost more than the matching."""
