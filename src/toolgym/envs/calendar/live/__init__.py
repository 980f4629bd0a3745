"""The calendar's tools, forwarded to a real Google Calendar endpoint."""
