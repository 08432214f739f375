"""Turns a checked study into jobs with keys. It imports nothing heavy."""
