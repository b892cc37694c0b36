"""Paged galleries of crops, each of which opens its box."""
