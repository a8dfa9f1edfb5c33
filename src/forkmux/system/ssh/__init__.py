"""The user's OpenSSH, and the messages that go through it."""
