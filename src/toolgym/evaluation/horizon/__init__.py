"""Finds the horizon of an agent in each skill: the level at which its success falls to a half."""
