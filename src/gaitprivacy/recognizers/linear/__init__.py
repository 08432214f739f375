"""A linear attacker on measurements of a walk: build, posture, rhythm and pace."""
