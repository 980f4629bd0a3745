"""The browser's tasks, all set in one help desk."""
