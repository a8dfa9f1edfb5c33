"""The verbs that reverse what was done."""
