"""World files and iCalendar files."""
