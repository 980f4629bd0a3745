"""Speed, measured beside a yardstick from the same run. `python -m benchmarks [NAME ...]` prints it."""
