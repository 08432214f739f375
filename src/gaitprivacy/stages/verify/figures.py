"""Tells the figures of a redrawn release from the people in it.

Its description is not believed. Each frame's figures are drawn again, and only where the delivered
pixels are that drawing is someone who was found there taken for a figure.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from gaitprivacy.anonymizers.retarget.description import Description
from gaitprivacy.anonymizers.retarget.draw import draw
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.video.reader import Video, frame_interval
from gaitprivacy.stages.expose.cast import Cast, Spool, as_person
from gaitprivacy.stages.expose.patches import HALO, body
from gaitprivacy.stages.expose.registration import Greys
from gaitprivacy.vision.people import Person
from gaitprivacy.vision.regions import corners, moved_points, window

OPAQUE = 3  # levels that a pixel differs by between a black scene and a white one
TOLERANCE, MOST_WRONG = 12, 0.1  # levels that a codec errs by; the share that may err more
LEAST_PIXELS = 20  # fewer prove nothing
ON_THE_FIGURE = 0.8  # of someone's pixels
MAX_SCENE = 3  # times the frame's sides, under a camera that moves


def require_frames(shots: list[Description], video: Video) -> None:
    times = np.concatenate([shot.times for shot in shots])
    if (
        {shot.picture for shot in shots} != {video.info.size}
        or len(times) != len(video)
        or abs(times - times[0] - video.times).max() > frame_interval(video.times) / 2
    ):
        raise AuditError("It describes frames of another size, number or rate than its video's.")


def without_figures(cast: Cast, release: Greys, shots: list[Description]) -> tuple[Cast, int]:
    """Those of the release's `cast` who are no figure, and in how many frames a figure differs."""
    sought, detected, drawn, kept, unlike = defaultdict(list), Spool(), Spool(), [], 0
    for find in cast.sought:
        sought[find.mask.frame].append(find)
    drawings = (own for shot in shots for own in _drawings(shot))
    for frame, (image, (black, white)) in enumerate(zip(release, drawings, strict=True)):
        figures, is_whole = _confirmed(image, black, white)
        unlike += not is_whole
        drawn.append([as_person(Mask.pack(frame, 0, 0, 1, figures))])
        detected.append([own for own in cast.detected[frame] if not _lies_on(own, figures)])
        kept += [own for own in sought[frame] if not _lies_on(as_person(own.mask), figures)]
    return Cast(detected, kept, drawn), unlike


def _drawings(shot: Description) -> Iterator[tuple[np.ndarray, ...]]:
    """Each frame's figures in grey, on a black scene and on a white one."""
    size = np.array(shot.picture)
    if shot.views is not None:
        reach = np.vstack([moved_points(view, corners(np.r_[0, 0, size])) for view in shot.views])
        size = np.ceil(reach.max(0)).clip(1, MAX_SCENE * size).astype(int)
    bare = replace(shot, things=[], light=None)
    scenes = (np.full((*size[::-1], 3), level, np.uint8) for level in (0, 255))
    for images in zip(*(draw(bare, scene) for scene in scenes), strict=True):
        yield tuple(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in images)


def _confirmed(image: np.ndarray, black: np.ndarray, white: np.ndarray) -> tuple[np.ndarray, bool]:
    """[H, W] uint8, 1 where the frame shows a figure as it is drawn, and whether all do."""
    opaque = cv2.absdiff(white, black) <= OPAQUE
    wrong = opaque & (cv2.absdiff(image, black) > TOLERANCE)
    # Shadows and soft edges join the limbs of a small figure, of which little is opaque.
    count, groups = cv2.connectedComponents((white - black < 255).view(np.uint8))
    pixels, errors = (np.bincount(groups[own], minlength=count) for own in (opaque, wrong))
    is_alike, is_proof = errors <= MOST_WRONG * pixels, pixels >= LEAST_PIXELS
    shown = (is_alike & is_proof)[groups] & opaque & ~wrong
    return shown.view(np.uint8), bool(is_alike[is_proof].all())


def _lies_on(person: Person, figures: np.ndarray) -> bool:
    reach = max(round(HALO * person.height), 2)
    area = window(person.box, reach, figures.shape)
    # Someone behind a figure has its pixels among their joints, but not in their mask.
    own = body(replace(person, joints=None) if person.mask else person, *area)
    if not own.any():
        return False
    near = cv2.dilate(figures[area], np.ones((2 * reach + 1,) * 2, np.uint8))
    return bool(near[own].mean() >= ON_THE_FIGURE)
