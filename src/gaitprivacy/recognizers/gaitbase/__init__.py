"""GaitBase (Fan et al., CVPR 2023): a residual network on each silhouette."""
