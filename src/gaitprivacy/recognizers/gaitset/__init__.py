"""GaitSet (Chao et al., AAAI 2019): a walk as an unordered set of silhouettes."""
