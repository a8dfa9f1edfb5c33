"""Changing the user's files so that nothing in them is lost."""
