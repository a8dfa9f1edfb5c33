"""Condensing a conversation: `digest` and `brief`."""
