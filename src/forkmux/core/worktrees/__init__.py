"""A fork's git worktree, and moving work between it and its parent's checkout."""
