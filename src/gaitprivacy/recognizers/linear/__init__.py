"""A linear attacker on summary statistics of a walk. It trains in a moment."""
