"""Plans, runs, stores and analyses evaluations."""
