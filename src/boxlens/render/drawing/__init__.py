"""Pictures drawn with Pillow, and the styles that the viewer shares with them."""
