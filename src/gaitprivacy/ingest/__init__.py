"""Reads poses and silhouettes that were made elsewhere."""
