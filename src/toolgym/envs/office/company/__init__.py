"""Generates a company, and sets scenes in it."""
