"""Fits the anonymizers that learn."""
