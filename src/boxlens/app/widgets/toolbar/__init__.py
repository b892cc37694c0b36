"""The toolbar above every page that has thresholds: the sliders, the totals, and the settings that apply."""
