"""The import paths of the published Calendar Gym example."""
