"""The stage that extracts poses."""
