"""Working in a fork's worktree by hand, and the .forkmux.toml that makes that possible."""
