"""Edits to the text of a settings file that leave every other byte alone."""
