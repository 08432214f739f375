"""DeepGaitV2 (Fan et al., 2023), pseudo-3-D: GaitBase with convolutions over time."""
