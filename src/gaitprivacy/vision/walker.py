"""Chooses the walker among everyone who was detected. docs/methods.md states the rule."""

from dataclasses import replace

import numpy as np

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import groups, match, overlap
from gaitprivacy.data.video.alignment import Alignment, align, in_original_terms

MIN_TRAVEL = 0.25  # body heights
STANDING_WEIGHT = 0.1
SAME_PERSON_OVERLAP = 0.3
MIN_MATCHED = 0.5  # of the frames in which both sides show someone
ASIDE = 0.25  # body heights by which a figure whose walk was re-timed may miss its person
PICK_SECONDS = 1.0  # how far from the picked frame the walker may first be found


def recorded_walker(poses: Poses, clip: Clip) -> Poses:
    """Marks whom the sheet points at, or else whom the rule chooses."""
    if clip.walker is None:
        return choose_walker(poses)
    place, moments = np.array(clip.walker.place), poses.video.times
    if len(place) == 2:
        centres, sides = (
            (poses.box[:, :2] + poses.box[:, 2:]) / 2,
            poses.box[:, 2:] - poses.box[:, :2],
        )
        fit = 1 - (2 * np.abs(place - centres) / np.maximum(sides, 1)).max(1)
    else:
        fit = overlap(poses.box, place[None])[:, 0] - SAME_PERSON_OVERLAP
    wait = np.abs(moments[poses.frame] - moments[min(clip.walker.frame, len(moments) - 1)])
    if not len(rows := np.flatnonzero((fit >= 0) & (wait <= PICK_SECONDS))):
        raise AuditError(
            f"Clip {clip.id}: nobody is found at {' '.join(f'{n:g}' for n in place)} around frame "
            f"{clip.first_frame + clip.walker.frame} of {clip.path}. Correct `walker` or "
            "`walker_frame` in the sheet."
        )
    return choose_walker(poses, picked=poses.track[rows[np.lexsort((-fit[rows], wait[rows]))[0]]])


def choose_walker(poses: Poses, allowed: np.ndarray | None = None, picked: int = -1) -> Poses:
    """Marks the moving track that is nearest for longest, and the tracks that continue it.

    A `picked` track comes first, and is continued only by tracks that touch it.
    """
    tracks = [rows for _, rows in groups(poses.track) if allowed is None or allowed[rows].all()]
    walker = np.zeros(len(poses.frame), bool)
    if not tracks:
        return replace(poses, walker=walker)

    heights = poses.box[:, 3] - poses.box[:, 1]
    presence = np.array([(heights[rows] * poses.score[rows]).sum() for rows in tracks])
    moves = np.array([_moves(poses.box[rows]) for rows in tracks])
    claims = presence * np.where(moves, 1, STANDING_WEIGHT)
    claims[[poses.track[rows[0]] == picked for rows in tracks]] = np.inf
    first, *others = np.argsort(-claims, kind="stable")
    walker[tracks[first]] = True
    doubts = set()
    for other in others:
        rows, own = tracks[other], np.flatnonzero(walker)
        free = rows[~np.isin(poses.frame[rows], poses.frame[own])]
        if len(free) >= 0.8 * len(rows):
            row, nearest = _closest_in_time(poses.frame, rows, own)
            touches = overlap(poses.box[[row]], poses.box[[nearest]]).item() > 0
            may_jump = moves[other] and picked < 0
            if (touches or may_jump) and 2 / 3 < heights[row] / heights[nearest] < 3 / 2:
                walker[free] = True
                if not touches:
                    doubts.add("the walker's track was joined across a jump")
                continue
        if picked < 0 and presence[other] >= presence[first] / 2:
            doubts.add("someone else is about as prominent as the walker")
    return replace(poses, walker=walker, doubt="; ".join(sorted(doubts)))


def follow_walker(poses: Poses, original: Poses, is_foreign: bool = True) -> Poses:
    """Marks, in an anonymized clip, whoever stands where the original's walker does.

    A clip that was made elsewhere may show something else, in which someone merely crosses there.
    """
    alignment = align(original.video, poses.video)
    video = in_original_terms(poses.video, alignment, original.video)
    poses = replace(poses, video=video, scale=float(alignment.scale[1]))
    if alignment.problem:
        return replace(choose_walker(poses), problem=alignment.problem)

    on_walker, on_other = _match_people(poses, original, alignment)
    verdicts = np.zeros(len(poses.frame))
    for _, rows in groups(poses.track):
        verdicts[rows] = on_walker[rows].sum() - on_other[rows].sum()
    comparable = alignment.anonymized[original.walker_rows()[alignment.original] >= 0]
    offered = np.isin(comparable, poses.frame[~on_other]).sum()
    if not on_walker.any() or (is_foreign and on_walker.sum() < MIN_MATCHED * offered):
        # The video may show something else. It is still attacked, but never a known bystander.
        chosen = choose_walker(poses, allowed=verdicts >= 0)
        problem = "nobody stands where the original's walker does" if chosen.walker.any() else ""
        return replace(chosen, problem=problem)

    # Frames without a match are filled from the tracks that are mostly the walker.
    walker = on_walker.copy()
    spare = np.flatnonzero((verdicts > 0) & ~on_other & ~np.isin(poses.frame, poses.frame[walker]))
    walker[spare[np.unique(poses.frame[spare], return_index=True)[1]]] = True
    return replace(poses, walker=walker)


def walker_places(poses: Poses, original: Poses) -> np.ndarray:
    """[frames, 4] the walker's box; failing that, the original's; failing that, NaN."""
    places = np.full((len(poses.video.times), 4), np.nan)
    if not poses.problem:
        alignment = align(original.video, poses.video)
        rows = original.walker_rows()[alignment.original]
        boxes = original.box[rows[rows >= 0]] / np.tile(alignment.scale, 2)
        places[alignment.anonymized[rows >= 0]] = boxes
    places[poses.frame[poses.walker]] = poses.box[poses.walker]
    return places


def _match_people(poses: Poses, original: Poses, alignment: Alignment) -> tuple[np.ndarray, ...]:
    """Which detections overlap the original's walker, and which overlap someone else there."""
    on_walker, on_other = np.zeros((2, len(poses.frame)), bool)
    ours, theirs = dict(groups(poses.frame)), dict(groups(original.frame))
    boxes = poses.box * np.tile(alignment.scale, 2)
    if poses.video.is_recut:
        boxes, original = _widened(boxes), replace(original, box=_widened(original.box))
    for their_frame, our_frame in zip(alignment.original, alignment.anonymized, strict=True):
        if our_frame in ours and their_frame in theirs:
            rows, candidates = ours[our_frame], theirs[their_frame]
            overlaps = overlap(boxes[rows], original.box[candidates])
            # A second detection of the walker is not someone else.
            walkers = original.box[candidates[original.walker[candidates]]]
            doubles = (overlap(original.box[candidates], walkers) > 0.5).any(1)
            overlaps[:, doubles & ~original.walker[candidates]] = 0
            for row, column in match(overlaps, SAME_PERSON_OVERLAP).items():
                (on_walker if original.walker[candidates[column]] else on_other)[rows[row]] = True
    return on_walker, on_other


def _widened(boxes: np.ndarray) -> np.ndarray:
    return boxes + ASIDE * (boxes[:, 3:] - boxes[:, 1:2]) * [-1, 0, 1, 0]


def _moves(boxes: np.ndarray) -> bool:
    """Whether a track's centre or size changes by more than swaying and waving would."""
    if len(boxes) < 5:
        return False
    heights = boxes[:, 3] - boxes[:, 1]
    path = np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, heights])
    low, high = np.quantile(path, [0.05, 0.95], axis=0)
    return bool(np.linalg.norm(high - low) >= MIN_TRAVEL * np.median(heights))


def _closest_in_time(frames: np.ndarray, rows: np.ndarray, others: np.ndarray) -> tuple[int, int]:
    after = np.searchsorted(frames[others], frames[rows])
    neighbours = others[np.stack([after - 1, after]).clip(0, len(others) - 1)]
    gaps = np.abs(frames[neighbours] - frames[rows])
    side, index = np.unravel_index(gaps.argmin(), gaps.shape)
    return int(rows[index]), int(neighbours[side, index])
