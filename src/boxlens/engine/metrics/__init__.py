"""Counts, curves and average precision, all read from the matcher's record."""
