"""Opening and stopping agents in tmux panes, and taking the user there."""
