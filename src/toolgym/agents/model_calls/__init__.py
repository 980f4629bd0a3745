"""Passes a program's model calls on to its provider, and records them, for `eval --record-model`."""
