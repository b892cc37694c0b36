"""The grid of pictures, on the page or in a dialog."""
