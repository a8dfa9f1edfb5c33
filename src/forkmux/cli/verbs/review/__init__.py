"""The verbs that show a fork's work, and keep it current."""
