"""What each vendor's API refuses, for the scripted model. See docs/reliability.md."""
