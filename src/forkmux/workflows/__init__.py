"""A package for each thing that a user does. Workflows return records and never print."""
