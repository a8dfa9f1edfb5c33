"""The verbs that carry a conversation past a reboot, or to another reader."""
