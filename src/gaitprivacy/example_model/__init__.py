"""The example's pose model, which knows simulated walkers only."""
