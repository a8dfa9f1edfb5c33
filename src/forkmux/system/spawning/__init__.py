"""Starting a program before Python has imported anything that takes time."""
