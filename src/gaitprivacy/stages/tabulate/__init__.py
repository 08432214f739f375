"""Gathers the rows that other jobs wrote into tables."""
