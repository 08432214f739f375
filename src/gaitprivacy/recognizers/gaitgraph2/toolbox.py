"""The names that FastPoseGait gives to GaitGraph2's weights."""

from gaitprivacy.recognizers.networks.weights import State, renamed

RENAMED = {
    "ResGCN.head": "branches",
    "ResGCN.backbone": "trunk",
    "ResGCN.fcn": "projection",
    "edge": "spatial.layer.importance",
    "scn": "spatial",
    "tcn": "temporal",
    "conv.gcn": "layer",
    "conv": "layer",
    "bn": "norm",
    "conv_down": "down",
    "bn_down": "down_norm",
    "conv_up": "up",
    "bn_up": "up_norm",
    "residual": "shortcut",
}


def convert(state: State) -> State:
    learned = {key: tensor for key, tensor in state.items() if not key.endswith(".A")}
    return renamed(learned, RENAMED)
