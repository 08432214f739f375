"""Accounts for every frame of a clip."""

import numpy as np

from gaitprivacy.formats.exposure import Exposure
from gaitprivacy.formats.poses import Poses
from gaitprivacy.pairing import Pairs
from gaitprivacy.skeleton import EDGES
from gaitprivacy.tables import Row
from gaitprivacy.walks import usable_rows

# A person's limbs are under half as long as the distance between any two joints, on average.
# In a skeleton whose joints are mixed up, they are as long.
MAX_LIMB_SHARE = 0.7


def count_frames(
    original: Poses, anonymized: Poses, pairs: Pairs, exposure: Exposure, common_run: bool
) -> Row:
    row: Row = {"frames": len(original.video.times), "paired_frames": len(pairs.original)}
    row |= {f"dropped_{reason}": count for reason, count in pairs.dropped.items()}
    notes = [f"not paired: {pairs.problem}"] if pairs.problem else []
    if exposure.unmeasured:
        notes.append(f"exposure not measured: {exposure.unmeasured}")
    else:
        row |= {
            "exposed_frames": len(exposure.frames),
            "longest_exposure": exposure.longest_seconds,
        }
    row |= _count_side("original", original, pairs.original if common_run else None, notes)
    row |= _count_side("anonymized", anonymized, pairs.anonymized if common_run else None, notes)
    if original.extractor != anonymized.extractor:
        notes.append(
            "the two sides were extracted differently, which adds to displacement: "
            f"{original.extractor} and {anonymized.extractor}"
        )
    return row | {"note": "; ".join(notes)}


def count_alone(anonymized: Poses) -> Row:
    """For a clip that has no original."""
    notes: list[str] = []
    row = _count_side("anonymized", anonymized, None, notes)
    return row | {"frames": row["anonymized_frames"], "note": "; ".join(notes)}


def _count_side(side: str, poses: Poses, offered: np.ndarray | None, notes: list[str]) -> Row:
    """`offered` are the rows that recognizers may see, if not all the walker's. Adds to `notes`."""
    found = np.flatnonzero(poses.walker)
    used = usable_rows(poses, found if offered is None else offered)
    if not len(used):
        notes.append(
            f"{side} clip lost: {'too few usable poses' if len(found) else 'no walker found'}"
        )
    if poses.doubt:
        notes.append(f"{side} clip: {poses.doubt}")
    row = {f"{side}_pose_frames": len(found), f"{side}_used_frames": len(used)}
    if side == "anonymized":
        row["anonymized_frames"] = len(poses.video.times)
        row["anonymized_garbled_frames"] = int(_garbled(poses.joints[found, :, :2]).sum())
    return row


def _garbled(points: np.ndarray) -> np.ndarray:
    limbs, pairs = (
        np.linalg.norm(points[:, starts] - points[:, ends], axis=2).mean(1)
        for starts, ends in (np.transpose(EDGES), np.triu_indices(points.shape[1], 1))
    )
    return ~(limbs < MAX_LIMB_SHARE * pairs)
