"""The office's task kit, families and suites."""
