"""The names that FastPoseGait gives to GaitTR's weights."""

from gaitprivacy.recognizers.networks.weights import State, renamed
from gaitprivacy.skeleton import JOINTS

RENAMED = {
    "data_bn": "input_norm",
    "backbone": "blocks",
    "tcn.conv": "temporal",
    "tcn.bn": "temporal_norm",
    "st.data_bn": "joint_norm",
    "st.attention_conv.qkv_conv": "attention.entry",
    "st.attention_conv.attn_out": "attention.exit",
    "st.bn": "attended_norm",
    "residual_s.0": "inner",
    "residual_s.1": "inner_norm",
    "down.conv": "outer",
    "down.bn": "outer_norm",
    "fcn": "projection",
}


def convert(state: State) -> State:
    state = renamed(state, RENAMED)
    # Inside its blocks, the toolbox orders features by channel and then by joint.
    return state | {
        key: tensor.view(-1, len(JOINTS)).T.flatten()
        for key, tensor in state.items()
        if "joint_norm" in key and tensor.ndim
    }
