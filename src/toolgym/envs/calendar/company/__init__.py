"""Invents companies: the bundled one, those of the fixed suite, and a new one for each training seed."""
