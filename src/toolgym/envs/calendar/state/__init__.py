"""Immutable records, shared between episodes and copied on write."""
