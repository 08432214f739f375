"""A linear attacker on the gait energy image, which is the mean silhouette."""
