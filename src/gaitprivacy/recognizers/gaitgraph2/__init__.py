"""GaitGraph2 (Teepe et al., CVPR Workshops 2022), written from its description."""
