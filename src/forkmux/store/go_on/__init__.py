"""What is kept about usage limits and about tokens."""
