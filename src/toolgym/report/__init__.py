"""Shows a run, in the terminal or as one HTML file."""
