"""Anonymizes one video, outside any audit."""
