"""Checkpoints: a checkout's files at one moment, and which turns lie between them."""

from forkmux.model.checkpoints.checkpoint import Checkpoint, Moment
