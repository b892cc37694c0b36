"""Readers, and the pairing of two sides' images and classes into one data set."""
