"""Asking the forkmux of another machine, through ssh."""
