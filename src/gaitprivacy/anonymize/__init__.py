"""The stage that anonymizes recordings, and its methods."""
