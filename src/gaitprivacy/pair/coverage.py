"""Accounts for every frame of a clip."""

import numpy as np

from gaitprivacy.formats.poses import Poses
from gaitprivacy.pairing import Pairs
from gaitprivacy.tables import Row
from gaitprivacy.walks import usable_rows


def count_frames(original: Poses, anonymized: Poses, pairs: Pairs, common_run: bool) -> Row:
    row: Row = {
        "frames": len(original.video.times),
        "anonymized_frames": len(anonymized.video.times),
        "paired_frames": len(pairs.original),
        **{f"dropped_{reason}": count for reason, count in pairs.dropped.items()},
    }
    notes = [f"not paired: {pairs.problem}"] if pairs.problem else []
    sides = ("original", original, pairs.original), ("anonymized", anonymized, pairs.anonymized)
    for side, poses, paired in sides:
        found = np.flatnonzero(poses.walker)
        used = usable_rows(poses, paired if common_run else found)
        row |= {f"{side}_pose_frames": len(found), f"{side}_used_frames": len(used)}
        if not len(used):
            notes.append(
                f"{side} clip lost: {'too few usable poses' if len(found) else 'no walker found'}"
            )
        if poses.doubt:
            notes.append(f"{side} clip: {poses.doubt}")
    if original.extractor != anonymized.extractor:
        notes.append(
            "the two sides were extracted differently, which adds to displacement: "
            f"{original.extractor} and {anonymized.extractor}"
        )
    return row | {"note": "; ".join(notes)}
