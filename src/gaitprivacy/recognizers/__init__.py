"""Gait recognizers: what the attacker runs."""
