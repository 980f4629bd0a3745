"""Evaluate and train tool-using agents in stateful, permissioned environments.

`__all__`, `toolgym.authoring` and each `__all__` in `toolgym.integrations` are public. Everything else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from toolgym.agents.remedies import with_lookup_guard
    from toolgym.client.asynchronous import connect_async
    from toolgym.client.base import Client
    from toolgym.client.local import make
    from toolgym.client.remote import connect
    from toolgym.core.protocol import MCPAction, Observation, StepResult
    from toolgym.core.seat import Seat
    from toolgym.errors import ToolgymError

__all__ = [
    "Client",
    "MCPAction",
    "Observation",
    "Seat",
    "StepResult",
    "ToolgymError",
    "connect",
    "connect_async",
    "make",
    "with_lookup_guard",
]

# Each is imported when it is first used, so that `import toolgym` costs next to nothing.
_HOMES = {
    "Client": "client.base",
    "MCPAction": "core.protocol",
    "Observation": "core.protocol",
    "Seat": "core.seat",
    "StepResult": "core.protocol",
    "ToolgymError": "errors",
    "connect": "client.remote",
    "connect_async": "client.asynchronous",
    "make": "client.local",
    "with_lookup_guard": "agents.remedies",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'toolgym' has no attribute '{name}'")
        value = globals()[name] = getattr(import_module(f"toolgym.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
