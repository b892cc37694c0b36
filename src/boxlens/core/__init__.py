"""The tables, the settings and the geometry that everything else builds on."""
