"""The stage that finds the pixels of each person in the recordings."""
