"""Whether someone in the release may be a person of the original, at another moment.

Pixel against pixel, another take of the same person differs as much as a stand-in does. But it has
their shades from head to foot, and it is neither blurred nor a mosaic.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitprivacy.stages.expose.patches import Layers, Overlay, Patch, Region, body, face, split
from gaitprivacy.vision.people import Person

PARTS = 3
SHADES = 10, 30, 50, 70, 90  # the percentiles of each part
SAME_SHADE = 18  # levels
AS_SHARP = 0.7


class _Look(NamedTuple):
    shades: np.ndarray  # [parts, percentiles, channels]
    sharpness: np.ndarray  # of the region: its detail, and how far its edges slant


def is_double(overlay: Overlay, ours: Person, theirs: Person, region: Region) -> bool:
    """Both are in the original's pixels."""
    if theirs.mask is None and ours.joints is not None:  # so that both have one kind of outline
        ours = replace(ours, mask=None)
    before, after = _look(overlay, ours, 0, region), _look(overlay, theirs, 1, region)
    if before is None or after is None:
        return False
    apart = np.median(np.abs(before.shades - after.shades).max(2), axis=1).max()
    return bool(apart <= SAME_SHADE and (after.sharpness >= AS_SHARP * before.sharpness).all())


def _look(overlay: Overlay, person: Person, side: int, region: Region) -> _Look | None:
    """None if too little of them is in the picture."""
    patch = Patch(overlay, person, 0.06 * person.height)
    if min(patch.size) < 2:
        return None
    inside = patch.shrunk(body(person, *patch.area))
    parts = split(inside, PARTS)
    if region == "face":
        inside = patch.shrunk(face(person, *patch.area))
    if len(parts) < PARTS or not inside.any():
        return None
    grey = patch.of(overlay.releases[-1] if side else overlay.original)
    image = patch.of(overlay.colours()[side]) if overlay.colours else grey[..., None]
    # A mosaic's edges all run along the rows or the columns.
    least, most = np.sort(np.abs(np.gradient(Layers.of(grey, 0.5).levels))[:, inside], axis=0).sum(
        1
    )
    return _Look(
        np.array([np.percentile(image[part], SHADES, axis=0) for part in parts]),
        np.array([np.abs(Layers.of(grey).detail[inside]).mean(), least / (most + 1e-6)]),
    )
