"""Who makes a call through MCP, and how far it may go. The server is outside its sandbox."""
