"""Usage limits, and what conversations have spent."""
