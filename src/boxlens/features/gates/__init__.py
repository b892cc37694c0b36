"""Conditions that a release must meet."""
