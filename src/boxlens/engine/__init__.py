"""Overlaps, matching, suppression, reasons and metrics. Arrays in, arrays out."""
