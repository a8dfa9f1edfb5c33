"""Forking a conversation: `child`, `branch` and `fork`."""
