"""An attack on the path alone: how someone moves through the picture, not how their limbs do."""
