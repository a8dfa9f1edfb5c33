"""The verbs that bring a fork's work to its parent."""
