"""Inspect's edit mode."""
