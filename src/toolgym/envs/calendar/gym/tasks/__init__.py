"""Scenario files and EnterpriseOps-Gym tasks, as suites."""
