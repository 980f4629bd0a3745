"""The repository's tasks, all set in one sample project."""
