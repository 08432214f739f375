"""Imports FastPoseGait's GPGait++ checkpoints."""

import re
from collections import defaultdict
from pathlib import Path

import torch
from torch import Tensor

from gaitprivacy.errors import AuditError
from gaitprivacy.recognizers.gpgaitpp.graph import HOPS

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
# The maps that `Block.entry` holds, in its order.
ENTRY = [f"asg.conv_{kind}.{hop}" for kind in "abd" for hop in range(HOPS)]
ENTRY += ["residual.0", "down.conv"]


def convert(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """The toolbox's state dictionary under this network's names."""
    converted = {}
    entries: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in state.items():
        if tensor.shape[2:] == (1, 1):
            tensor = tensor[:, :, 0, 0]
        key = re.sub(rf"\b({_any_of(RENAMED)})\b", lambda found: RENAMED[found[0]], key)
        if found := re.fullmatch(rf"(.+)\.({_any_of(ENTRY)})\.(weight|bias)", key):
            entries[f"{found[1]}.entry.{found[3]}"][found[2]] = tensor
        else:
            converted[key] = tensor
    return converted | {
        key: torch.cat([maps[name] for name in ENTRY]) for key, maps in entries.items()
    }


def read_toolbox_checkpoint(path: Path) -> dict[str, Tensor]:
    """Reads the weights and runs none of the file's code.

    Older files also pickle their scheduler and optimizer objects. Whatever PyTorch's restricted
    loader does not know is read as an empty placeholder.
    """
    try:
        unknown = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        placeholders = [
            (_no_dict if name == "collections.defaultdict" else _placeholder(), name)
            for name in unknown
        ]
        with torch.serialization.safe_globals(placeholders):  # type: ignore[arg-type]
            return convert(torch.load(path, "cpu", weights_only=True)["model"])
    except Exception as error:  # a damaged or foreign file can fail in many ways
        raise AuditError(f"{path} is not a GPGait++ checkpoint of FastPoseGait: {error}") from error


def _any_of(names: list[str] | dict[str, str]) -> str:
    return "|".join(map(re.escape, names))


def _no_dict(*_: object) -> dict:
    return {}


def _placeholder() -> type:
    def ignore(*_: object) -> None:
        pass

    return type("Placeholder", (), {"__init__": ignore, "__setstate__": ignore})
