"""Shows the horizons of a run, and compares those of two."""
