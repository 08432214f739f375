"""The one training loop, and the parts that networks share."""
