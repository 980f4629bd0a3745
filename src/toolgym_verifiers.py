"""verifiers finds a taskset by importing its id as a top-level module."""

from toolgym.integrations.verifiers import ToolgymEnv, ToolgymTaskset

__all__ = ["ToolgymEnv", "ToolgymTaskset"]
