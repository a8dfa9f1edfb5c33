"""Mechanisms that several workflows share."""
