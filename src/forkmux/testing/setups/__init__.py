"""How each agent is pointed at a scripted model."""
