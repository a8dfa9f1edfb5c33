"""A diff as data: its files, hunks and lines, and what can be worked out from them."""
