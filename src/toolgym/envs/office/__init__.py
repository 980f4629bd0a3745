"""One company, with a calendar, mail and a directory."""
