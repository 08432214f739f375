"""A YOLO11 network, cut into parts so that most of its head runs only where there is a person.

The trunk scores every cell of the feature maps. The box, keypoint and mask branches, a third of a
nano model's work, are two 3×3 convolutions deep, so their output at a cell depends on 5×5 cells
alone. Running them on those patches gives the same numbers as running them everywhere. Mask
prototypes are as local, and are made only around people.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.skeleton import JOINTS
from gaitprivacy.vision.yolo.letterbox import STRIDE
from gaitprivacy.vision.yolo.offline import ultralytics

PERSON = 0  # in COCO's classes


def load_network(path: Path, head: str) -> Any:
    """The ultralytics model in a file, whose head must be a kind of `Pose` or of `Segment`."""
    tasks = ultralytics.nn.tasks
    try:
        if path.suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                model = tasks.PoseModel(json.loads(file.metadata()["architecture"]), verbose=False)
            model.load_state_dict(load_file(path))
        else:
            model, _ = tasks.load_checkpoint(str(path.absolute()))
    except Exception as error:  # a damaged file can fail in many ways
        raise AuditError(f"{path} holds no usable YOLO weights: {error}") from error
    last = model.model[-1]
    if not isinstance(last, getattr(ultralytics.nn.modules.head, head)):
        raise AuditError(
            f"{path} has a {type(last).__name__} head where a {head} head is needed. "
            "Give `pose` a -pose model and `segmentation` a -seg model."
        )
    if head == "Pose" and list(last.kpt_shape) != [len(JOINTS), 3]:
        raise AuditError(f"{path} does not predict COCO's 17 keypoints with their confidences.")
    if head == "Segment" and model.names[PERSON] != "person":
        raise AuditError(f"The first class of {path} is {model.names[PERSON]!r}, not 'person'.")
    return model.eval()


def can_be_cut(model: Any) -> bool:
    """Whether its head is YOLO11's, which is the only one that `parts_of` knows."""
    head = model.model[-1]
    return (
        type(head).__name__ in ("Pose", "Segment")
        and getattr(head, "one2one_cv2", None) is None  # end to end
        and head.reg_max > 1  # the sides of boxes are distributions
        and head.stride.max() <= STRIDE
    )


class Trunk(nn.Module):
    """Everything that has to run on the whole picture."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        head = model.model[-1]
        self.layers = model.model[:-1]
        self.levels: list[int] = head.f
        self.scorers = head.cv3

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """RGB uint8 [B, H, W, 3] → person logits [B, cells], and features [B, h, w, C] for each
        level."""
        x: Any = images.permute(0, 3, 1, 2).to(next(self.parameters()).dtype) / 255
        outputs: list[Tensor] = []
        for layer in self.layers:
            source = layer.f
            if source != -1:
                x = outputs[source] if isinstance(source, int) else [outputs[i] for i in source]
            outputs.append(x := layer(x))
        maps = [outputs[level] for level in self.levels]
        logits = [s(m)[:, PERSON].flatten(1) for s, m in zip(self.scorers, maps, strict=True)]
        return torch.cat(logits, 1), *(features.permute(0, 2, 3, 1) for features in maps)


class Prototypes(nn.Module):
    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, features: Tensor) -> Tensor:
        """The first level's [B, h, w, C] → [B, 2h, 2w, 32]."""
        return self.layers(features.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class PatchBranch(nn.Module):
    """A branch of the head as matrix products, which, unlike convolutions, need no new kernel
    for each number of patches."""

    def __init__(self, branch: Any) -> None:
        super().__init__()
        self.activation = branch[0].act
        convolutions = branch[0].conv, branch[1].conv, branch[2]
        self.weights = nn.ParameterList(
            c.weight.permute(0, 2, 3, 1).flatten(1) for c in convolutions
        )
        self.biases = nn.ParameterList(c.bias.clone() for c in convolutions)

    def forward(self, windows: Tensor, inside: Tensor) -> Tensor:
        """The 3×3 cells around each of a patch's inner 3×3, [K, 9, 9 C] → the branch's output at
        its centre, [K, outputs]. `inside` [K, 9, 1] is 0 for those beyond the picture's edge."""
        x = self.activation(F.linear(windows, self.weights[0], self.biases[0]))
        x = (x * inside).flatten(1)  # the second convolution pads with zeros too
        x = self.activation(F.linear(x, self.weights[1], self.biases[1]))
        return F.linear(x, self.weights[2], self.biases[2])


class Part(NamedTuple):
    module: nn.Module
    examples: tuple[Tensor, ...]  # of its inputs
    free: tuple[int, ...]  # the axes along which those may have any length

    @property
    def shapes(self) -> list[list[int]]:
        """Of its inputs, with -1 for any length."""
        return [
            [-1 if axis in self.free else length for axis, length in enumerate(own.shape)]
            for own in self.examples
        ]

    @property
    def is_branch(self) -> bool:
        """Such a part gives positions, and so keeps to float32."""
        return isinstance(self.module, PatchBranch)


def parts_of(network: Any) -> dict[str, Part]:
    """By the names that `Search` calls them by."""
    model = network.fuse(verbose=False).eval().requires_grad_(False)
    head = model.model[-1]
    parts = {"trunk": Part(Trunk(model), (torch.zeros(1, 64, 96, 3, dtype=torch.uint8),), (1, 2))}
    for kind, branches in (("boxes", head.cv2), ("values", head.cv4)):
        for level, branch in enumerate(branches):
            examples = torch.zeros(2, 9, 9 * branch[0].conv.in_channels), torch.zeros(2, 9, 1)
            parts[f"{kind}{level}"] = Part(PatchBranch(branch), examples, (0,))
    if hasattr(head, "proto"):
        example = torch.zeros(1, 8, 12, head.cv2[0][0].conv.in_channels)
        parts["prototypes"] = Part(Prototypes(head.proto), (example,), (1, 2))
    return parts
