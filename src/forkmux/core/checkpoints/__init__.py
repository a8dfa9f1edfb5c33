"""Each turn's files: reading the checkpoints that agents' hooks take, and adding our own."""
