"""What each vendor's API refuses in a history, for the scripted model. See docs/api-rules.md."""
