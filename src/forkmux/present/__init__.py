"""Wording for people, tables as rows of cells, and JSON shapes. Nothing here prints."""
