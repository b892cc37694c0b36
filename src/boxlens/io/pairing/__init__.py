"""Pairing the images and classes of labels and predictions into one data set."""
