"""verifiers finds a taskset by importing its id as a top-level module."""

from toolgym.integrations.verifiers import ToolgymTaskset

__all__ = ["ToolgymTaskset"]
