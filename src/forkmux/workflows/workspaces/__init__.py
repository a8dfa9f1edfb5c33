"""Starting work: workspaces, `childmux` and `restore`."""
