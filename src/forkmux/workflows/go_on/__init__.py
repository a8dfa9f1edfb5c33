"""Going on with a conversation's work: in another agent, or after a usage limit."""
