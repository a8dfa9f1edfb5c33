"""What the commands that set forkmux up have to say."""
