"""Mechanisms that several workflows share."""

from forkmux.core.app import App
from forkmux.core.call import Call
