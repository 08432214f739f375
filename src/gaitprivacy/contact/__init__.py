"""The stage that draws contact sheets of anonymized frames."""
