"""Fields of boxes and images, and the slices that conditions on them select."""
