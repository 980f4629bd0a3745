"""Holds mail as immutable records, in a state that is cheap to copy."""
