"""Finding conversations, and reading what they are doing and have said."""
