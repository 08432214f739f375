"""Reads and checks a study: its settings, its recordings and its splits."""
