"""Where checkpoints are kept: for each repository, a private one of ours and a list."""
