"""GPGait++, from "From FastPoseGait to GPGait++" (TPAMI 2025), written from its description."""
