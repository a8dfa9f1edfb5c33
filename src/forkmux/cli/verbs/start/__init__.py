"""The verbs that open a conversation."""
