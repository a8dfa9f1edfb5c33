"""Bringing a fork's work back: `sync`, `return` and `apply`."""
