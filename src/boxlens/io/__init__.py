"""Files and photos: reading, pairing, checking and writing."""
