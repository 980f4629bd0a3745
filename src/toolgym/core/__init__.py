"""What every environment shares: tools, tasks, episodes and grading. Synchronous, and ignorant of any domain."""
