"""What a repository's .forkmux.toml asks for: files and commands that make a worktree ready."""
