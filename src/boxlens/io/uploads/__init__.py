"""Sorting dropped files into photos, labels and predictions."""
