from toolgym.client.hub import MCPEnvClient

__all__ = ["MCPEnvClient"]
