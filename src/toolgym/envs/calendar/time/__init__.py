"""Instants, zones and recurrence. Nothing here knows what an event is."""
