"""The names that OpenGait gives to the weights of GaitBase, ScoNet and DeepGaitV2."""

import re

from gaitprivacy.recognizers.networks.weights import State

# Patterns and their replacements, applied in this order.
RENAMED = {
    r"^Backbone\.forward_block\.conv1\.conv|^layer0\.forward_block\.0": "stem.conv",
    r"^Backbone\.forward_block\.bn1|^layer0\.forward_block\.1": "stem.norm",
    r"Backbone\.|forward_block\.": "",
    **{rf"^layer{i + 1}": f"stages.{i}" for i in range(4)},
    r"\bbn1\b|conv1\.1": "first.norm",
    r"conv1(\.0)?": "first.conv",
    r"\bbn2\b|conv2\.1": "second.norm",
    r"conv2(\.0)?": "second.conv",
    r"downsample\.0": "skip.conv",
    r"downsample\.1": "skip.norm",
    r"shortcut3d": "temporal.conv",
    r"sbn": "temporal.norm",
    r"^FCs\.fc_bin": "head.projection",
    r"^BNNecks\.fc_bin": "head.classifier",
    r"^BNNecks\.bn1d": "head.norm",
}


def convert(state: State) -> State:
    converted = {}
    for key, tensor in state.items():
        for pattern, name in RENAMED.items():
            key = re.sub(pattern, name, key)
        # The 3×1×1 and 1×1×1 kernels are two-dimensional here.
        converted[key] = tensor.squeeze(4) if tensor.ndim == 5 else tensor
    return converted
