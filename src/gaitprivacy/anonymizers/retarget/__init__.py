"""Describes where people go and what they do, and draws the release from that alone."""
