"""Reads the calendar's checks from a task file, and drafts them from an episode."""
