"""The names that FastPoseGait gives to the weights of GPGait and GPGait++."""

import re
from collections import defaultdict

import torch
from torch import Tensor

from gaitprivacy.recognizers.gpgaitpp.graph import HOPS
from gaitprivacy.recognizers.networks.weights import State, renamed

RENAMED = {
    "data_bn": "input_norm",
    "layer_share": "trunk",
    "part_2": "branches.halves",
    "part_2_2": "branches.arms_and_rest",
    "part_3_1": "branches.thirds",
    "backbone": "branches.whole",
    "asg.PA": "learned_graph",
    "asg.bn": "attended_norm",
    "residual.1": "inner_norm",
    "tcn.conv": "temporal",
    "tcn.bn": "temporal_norm",
    "residual_s.0": "lateral",
    "residual_s.1": "lateral_norm",
    "down.bn": "outer_norm",
    "head.fc_bin": "head.projection",
    "BNNecks.bn1d": "head.norm",
    "BNNecks.fc_bin": "head.classifier",
}
# The maps that a block's `entry` holds, in its order. Only GPGait++ has the last two.
ENTRY = [f"asg.conv_{kind}.{hop}" for kind in "abd" for hop in range(HOPS)]
ENTRY += ["residual.0", "down.conv"]


def convert(state: State) -> State:
    converted = {}
    entries: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in renamed(state, RENAMED).items():
        if found := re.fullmatch(rf"(.+)\.({'|'.join(ENTRY)})\.(weight|bias)", key):
            entries[f"{found[1]}.entry.{found[3]}"][found[2]] = tensor
        else:
            converted[key] = tensor
    return converted | {
        key: torch.cat([maps[name] for name in ENTRY if name in maps])
        for key, maps in entries.items()
    }
