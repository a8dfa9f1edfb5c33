"""Renaming and deleting conversations, `undo`, and what follows an agent's exit."""
