"""Any MCP server as an environment, from a short file."""
