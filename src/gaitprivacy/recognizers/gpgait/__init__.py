"""GPGait (arXiv:2303.05234), written from its description, on the streams of GPGait++."""
