"""The terminal inside a pane."""
