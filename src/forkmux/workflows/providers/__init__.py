"""Other endpoints and CLIs as agents: `provider`."""
