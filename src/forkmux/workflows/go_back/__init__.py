"""Going back through a conversation's turns: `log`, `blame`, `bisect` and `rewind`."""
