"""Whether everyone in view is still found, where they were on the floor, and doing the same."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from gaitprivacy.anonymizers.retarget.actions import observe
from gaitprivacy.core.skeleton import ANKLES
from gaitprivacy.core.tables import Row
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import groups, match
from gaitprivacy.data.video.alignment import align
from gaitprivacy.vision.floor import ANKLE, Floor
from gaitprivacy.vision.tracks import tracks_in

NEAR = 1.0  # body heights; whoever is farther from someone is not them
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
        (across, down), none = alignment.scale, np.zeros(0, int)
        boxes, before = theirs.box * [across, down, across, down], dict(groups(ours.frame))
        after, pairs = dict(groups(theirs.frame)), []
        for frame, moment in zip(alignment.original, alignment.anonymized, strict=True):
            rows, others = before.get(frame, none), after.get(moment, none)
            matches = match(_nearness(ours.box[rows], boxes[others]), 1e-6)
            pairs += [(rows[row], others[other]) for row, other in matches.items()]
            self.people += int(ours.is_sure[rows].sum())
            self.invented += int(np.delete(theirs.is_sure[others], list(matches.values())).sum())
        rows, others = np.reshape([own for own in pairs if ours.is_sure[own[0]]], (-1, 2)).T
        self.found += len(rows)
        feet = (across * theirs.feet.real + 1j * down * theirs.feet.imag)[others.astype(int)]
        errors = floor.places(feet, theirs.height) - floor.places(
            ours.feet[rows.astype(int)], ours.height
        )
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


def _nearness(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[N, M] from 1, in the same place and of the same size, down to 0 or less."""
    sizes = [np.maximum((own[:, 2:] - own[:, :2]).max(1), 1) for own in (boxes, others)]
    centres = [own @ [0.5, 0.5j, 0.5, 0.5j] for own in (boxes, others)]
    apart = abs(centres[0][:, None] - centres[1]) / sizes[0][:, None]
    return np.nan_to_num(1 - np.hypot(apart, np.log(sizes[0][:, None] / sizes[1])) / NEAR)
