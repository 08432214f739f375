"""The stage that trains one recognizer."""
