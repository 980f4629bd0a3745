"""Calendar Gym's HTTP routes."""
