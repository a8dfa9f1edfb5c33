"""Agents that are started through a wrapper script, a shim or a launcher."""
