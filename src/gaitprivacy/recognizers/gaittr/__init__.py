"""GaitTR (arXiv:2204.03873), written from its description."""
