"""Finds unreadable files before any long job."""
