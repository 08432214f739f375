"""Whether everyone in view is still found, where they were on the floor, and doing the same."""

from collections import Counter, defaultdict
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from gaitprivacy.anonymizers.retarget.actions import observe
from gaitprivacy.core.skeleton import ANKLES
from gaitprivacy.core.tables import Row
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import match
from gaitprivacy.data.video.alignment import align
from gaitprivacy.vision.floor import ANKLE, Floor
from gaitprivacy.vision.tracks import tracks_in

NEAR = 1.0  # body heights; whoever is farther from someone is not them
LEAST_NEARNESS = 1e-6
SURE = 0.5  # score; less sure detections may be matched, but are neither missed nor invented


class Detections(NamedTuple):
    frame: np.ndarray  # [N]
    box: np.ndarray  # [N, 4]
    is_sure: np.ndarray  # [N] bool
    feet: np.ndarray  # [N] complex pixels
    height: float  # metres from the floor to those

    @classmethod
    def of_masks(cls, masks: list[Mask]) -> "Detections":
        frames, scores = np.reshape([(own.frame, own.score) for own in masks], (-1, 2)).T
        box = np.reshape([own.box for own in masks], (-1, 4))
        return cls(frames.astype(int), box, scores >= SURE, box @ [0.5, 0, 0.5, 1j], 0)

    @classmethod
    def of_poses(cls, poses: Poses) -> "Detections":
        feet = poses.joints[:, ANKLES, :2].mean(1) @ [1, 1j]
        return cls(poses.frame, poses.box, np.ones(len(feet), bool), feet, ANKLE)


class Presence:
    """Totals over the clips of one anonymizer."""

    def __init__(self) -> None:
        self.people = self.found = self.invented = 0  # in frames that both sides have
        self.errors = [np.zeros(0)]
        self.done, self.kept = Counter[str](), Counter[str]()

    def add_people(
        self, sides: tuple[Poses, Poses], ours: Detections, theirs: Detections, floor: Floor
    ) -> None:
        """`sides` are the original and the release, for their frames."""
        alignment = align(sides[0].video, sides[1].video)
        across, down = alignment.scale
        before = _rows_in(ours.frame, alignment.original)
        after = _rows_in(theirs.frame, alignment.anonymized)
        rows, others = _matched(before, after, ours.box, theirs.box * [across, down, across, down])
        self.people += int(ours.is_sure[list(chain(*before))].sum())
        self.invented += int(theirs.is_sure[list(chain(*after))].sum())
        self.invented -= int(theirs.is_sure[others].sum())
        rows, others = rows[ours.is_sure[rows]], others[ours.is_sure[rows]]
        self.found += len(rows)
        feet = (across * theirs.feet.real + 1j * down * theirs.feet.imag)[others]
        errors = floor.places(feet, theirs.height) - floor.places(ours.feet[rows], ours.height)
        self.errors.append(abs(errors[np.isfinite(errors)]))

    def add_actions(self, original: Poses, release: Poses, floor: Floor) -> None:
        """The walker's, at each moment that both sides have."""
        alignment, ours = align(original.video, release.video), tracks_in(original).get(-1)
        if ours is None or not len(alignment.original):
            return
        before, shown = observe(ours, floor), original.video.times[alignment.original]
        is_shown = (before.times >= shown[0]) & (before.times <= shown[-1])
        times, actions = before.times[is_shown], before.actions[is_shown]
        self.done.update(actions.tolist())
        if (theirs := tracks_in(release).get(-1)) is not None:
            after = observe(theirs.moved(np.diag([*alignment.scale, 1])), floor)
            moments = np.interp(times, shown, release.video.times[alignment.anonymized])
            rows = np.searchsorted((after.times[1:] + after.times[:-1]) / 2, moments)
            self.kept.update(actions[after.actions[rows] == actions].tolist())

    def rows(self) -> list[Row]:
        errors, measures = np.concatenate(self.errors), dict[str, tuple[float, float]]()
        if self.people:
            measures["everyone_found"] = 1, self.found / self.people
            measures["everyone_missed"] = 0, 1 - self.found / self.people
            measures["invented"] = 0, self.invented / self.people
        if len(errors):
            measures["floor_error"] = 0, errors.mean()
            measures["floor_error_p95"] = 0, np.quantile(errors, 0.95)
        for action, count in sorted(self.done.items()):
            measures[f"action_kept:{action}"] = 1, self.kept[action] / count
        return [
            {"measure": name, "original": ideal, "anonymized": float(value)}
            for name, (ideal, value) in measures.items()
        ]


def _rows_in(frames: np.ndarray, wanted: np.ndarray) -> list[list[int]]:
    """The rows of each wanted frame."""
    rows = defaultdict(list)
    for row, frame in enumerate(frames.tolist()):
        rows[frame].append(row)
    return [rows[frame] for frame in wanted.tolist()]


def _matched(
    before: list[list[int]], after: list[list[int]], boxes: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """[2, pairs] the rows that are the same person, from the rows of each frame on both sides."""
    pairs = []
    for ours, theirs in zip(before, after, strict=True):
        if len(ours) * len(theirs) > 1:
            matches = match(_nearness(boxes[ours, None], others[theirs]), LEAST_NEARNESS)
            pairs += [(ours[row], theirs[other]) for row, other in matches.items()]
        else:
            pairs += product(ours, theirs)
    rows = np.array(pairs, int).reshape(-1, 2).T
    return rows[:, _nearness(boxes[rows[0]], others[rows[1]]) >= LEAST_NEARNESS]


def _nearness(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Of boxes [..., 4]: from 1, in the same place and of the same size, down to 0 or less."""
    sizes = [np.maximum((own[..., 2:] - own[..., :2]).max(-1), 1) for own in (boxes, others)]
    apart = abs((boxes - others) @ [0.5, 0.5j, 0.5, 0.5j]) / sizes[0]
    return np.nan_to_num(1 - np.hypot(apart, np.log(sizes[0] / sizes[1])) / NEAR)
