"""Finds the walks in uncut recordings, and drafts a sheet of them."""
