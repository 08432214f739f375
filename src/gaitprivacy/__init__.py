"""Tells whether people in anonymized video can still be recognized by their walk."""
