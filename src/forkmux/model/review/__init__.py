"""Comments on a diff, from the user and from a second agent."""
