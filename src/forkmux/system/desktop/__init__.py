"""The user's desktop: its clipboard, its notifications and its terminal emulator."""
