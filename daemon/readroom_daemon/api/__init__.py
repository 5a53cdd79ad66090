"""The HTTP API, MCP and chat routes. Each handler only decodes, calls a use case and encodes."""
