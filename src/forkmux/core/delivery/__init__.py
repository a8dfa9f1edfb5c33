"""Getting a message to a running agent, and waiting for its turn to end."""
