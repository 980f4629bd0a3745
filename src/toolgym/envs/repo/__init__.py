"""A real git repository, new for each episode."""
