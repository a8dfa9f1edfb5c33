"""`forkmux mcp`: the commands that an agent needs, as tools on a stdio server."""
