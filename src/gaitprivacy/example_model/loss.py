"""The training loss.

YOLO's own loss picks its cells by the predictions and scores joints by their similarity, and
neither gives much gradient to an untrained model. Here the cells near a walker's centre answer for
that walker, and errors count linearly.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

from gaitprivacy.example_model.samples import HEIGHT, WIDTH, Sample

STRIDE = 16  # pixels between the cells of the model's only output grid
# Pixels from a walker's centre: a cell's score is 1 up to the first and 0 from the second. Cells up
# to the third learn box and joints, so that any which scores is suppressed as a duplicate.
_SURE, _SILENT, _TAUGHT = 11, 21, 26

_CELLS = STRIDE * (np.indices((HEIGHT // STRIDE, WIDTH // STRIDE))[::-1].reshape(2, -1).T + 0.5)


def pose_loss(outputs: dict[str, torch.Tensor], samples: Sequence[Sample]) -> torch.Tensor:
    """`outputs` are the Pose head's in training mode, each [batch, channels, cells]."""
    scores = np.zeros((len(samples), len(_CELLS)))
    picks, joints, boxes = [], [], []
    for index, sample in enumerate(samples):
        centres = (sample.boxes[:, :2] + sample.boxes[:, 2:]) / 2
        distance = np.linalg.norm(_CELLS - centres[:, None], axis=-1)  # [walkers, cells]
        scores[index] = np.interp(distance, (_SURE, _SILENT), (1, 0)).max(axis=0, initial=0)
        walkers, near = np.nonzero(distance < _TAUGHT)
        picks.append(np.stack([np.full_like(near, index), near]))
        joints.append(sample.joints[walkers])
        boxes.append(sample.boxes[walkers])
    images, cells = np.concatenate(picks, axis=1)

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).float()

    centre, weight = tensor(_CELLS[cells]), tensor(scores[images, cells]) + 0.1
    true_joints, true_boxes = tensor(np.concatenate(joints)), tensor(np.concatenate(boxes))

    # Decoded as the head does it when it predicts.
    raw = outputs["kpts"][images, :, cells].float().unflatten(1, (17, 3))
    found_joints = centre[:, None] + STRIDE * (2 * raw[..., :2] - 0.5)
    bins = outputs["boxes"][images, :, cells].float().unflatten(1, (4, -1)).softmax(dim=-1)
    sides = STRIDE * (bins * torch.arange(bins.shape[-1])).sum(dim=-1)
    found_boxes = torch.cat([centre - sides[:, :2], centre + sides[:, 2:]], dim=1)

    height = true_boxes[:, 3] - true_boxes[:, 1]
    joint_error = (found_joints - true_joints).norm(dim=-1).mean(dim=1) / height
    box_error = (found_boxes - true_boxes).abs().mean(dim=1) / height
    in_view = ((true_joints >= 0) & (true_joints < torch.tensor([WIDTH, HEIGHT]))).all(dim=-1)
    doubt = F.binary_cross_entropy_with_logits(raw[..., 2], in_view.float(), reduction="none")
    located = (weight * (40 * joint_error + 8 * box_error + 0.3 * doubt.mean(dim=1))).sum()
    detected = F.binary_cross_entropy_with_logits(
        outputs["scores"][:, 0].float(), tensor(scores), reduction="sum"
    )
    return (located + 0.5 * detected) / weight.sum().clamp(min=1)
