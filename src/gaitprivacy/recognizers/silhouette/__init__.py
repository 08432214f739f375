"""What the networks on silhouettes share."""
