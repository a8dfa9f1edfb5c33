"""Processes that forkmux or an agent starts: supervisors, hooks, delivery workers, popups."""
