"""Checks whether a machine can run a study."""
