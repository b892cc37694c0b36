"""Explore: a grid of all images or boxes, with filters."""
