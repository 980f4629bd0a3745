from toolgym.core.protocol import MCPAction
from toolgym.core.protocol import Observation as MCPObservation

__all__ = ["MCPAction", "MCPObservation"]
