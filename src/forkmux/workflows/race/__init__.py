"""Giving one task to several agents: `race`, `compare` and `pick`."""
