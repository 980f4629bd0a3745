"""The client for other people's MCP servers, which bridges and `--mcp-server` share."""
