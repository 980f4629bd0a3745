"""Google Calendar API v3, as an environment."""
