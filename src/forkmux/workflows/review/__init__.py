"""Reading a fork's work, commenting on it, and bringing it back."""
