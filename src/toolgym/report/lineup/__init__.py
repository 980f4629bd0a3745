"""Shows several runs side by side, as a page and in the terminal."""
