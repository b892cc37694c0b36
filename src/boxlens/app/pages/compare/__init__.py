"""The Compare page."""

TABS = ("Summary", "By class", "Curves", "What changed", "Side by side")
