"""Says what changed in the mail, and what a task may ask for."""
