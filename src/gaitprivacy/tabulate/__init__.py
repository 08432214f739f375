"""The stage that gathers the rows of all jobs into tables."""
