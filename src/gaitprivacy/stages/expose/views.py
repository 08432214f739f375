"""Shows one frame to a detector in many ways: turned, tilted, enlarged and in tiles."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import overlap
from gaitprivacy.stages.expose.placement import moved_mask, resized
from gaitprivacy.study.settings.detectors import Detector, Detr, MaskModel
from gaitprivacy.vision import views
from gaitprivacy.vision.detectors import MaskFinder, load_finder
from gaitprivacy.vision.heads import has_head, head_disc
from gaitprivacy.vision.regions import window

MAX_TILE = 2112  # pixels a side, which bounds the network's memory
MAX_VIEWS = 2  # at once, likewise
SHARED = 320  # pixels that neighbouring tiles have in common
ENLARGED = 1.5
FAINT = 0.1  # the least score that earns a close look
CONFIRMED = 0.6  # the least score at a close look
SURE = 0.75  # the score of an upright person that needs none
CLOSE_UP = 256  # pixels a side, of which the person takes half
TILTS = (0, -30, 30)  # degrees
BORDER = (114,) * 3


class Candidate(NamedTuple):
    mask: Mask
    angle: int  # degrees, counterclockwise, by which the picture was turned


class Looker:
    def __init__(self, model: MaskModel | Detr, hardware: Hardware, engines: Path) -> None:
        self.model = model
        # YOLO gives a picture one core, and DETR all of them.
        self.threads = hardware.threads if isinstance(model, MaskModel) else 1

        @cache
        def finder(imgsz: int) -> MaskFinder:
            changes = {"imgsz": imgsz, "min_score": min(FAINT, model.min_score), "window": False}
            own = model.model_copy(update=changes) if isinstance(model, MaskModel) else model
            return load_finder(own, hardware, engines)

        self._finder = finder
        finder(model.imgsz)  # weights that cannot be loaded are told at once

    def candidates(self, image: np.ndarray, is_thorough: bool) -> list[Candidate]:
        """The likeliest first. Most people are upright, though a turned view finds them too."""

        def look(view: tuple[float, int]) -> list[Candidate]:
            return [Candidate(mask, view[1]) for mask in self._look(image, *view)]

        wanted = sorted(self._views(max(image.shape), is_thorough))
        with ThreadPoolExecutor(min(self.threads, MAX_VIEWS)) as pool:
            seen = (pool.map if self.threads > 1 else map)(look, wanted)
            found = [candidate for own in seen for candidate in own]
        return sorted(found, key=lambda own: -own.mask.score * (1 if own.angle else 2))

    def confirmed(self, image: np.ndarray, candidate: Candidate) -> Mask | None:
        """A post or a bag scores as high as a distant person, until both are seen from nearby.

        The outline is also truer from there.
        """
        is_plain = not candidate.angle and candidate.mask.score >= SURE
        if is_plain or isinstance(self.model, Detr):  # which is held to its full score
            return candidate.mask
        box = np.array(candidate.mask.box, float)
        centre, side = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]).max()
        for tilt in TILTS:
            matrix = cv2.getRotationMatrix2D(
                centre.tolist(), candidate.angle + tilt, CLOSE_UP / 2 / side
            )
            matrix[:, 2] += CLOSE_UP / 2 - centre
            view = cv2.warpAffine(image, matrix, (CLOSE_UP,) * 2, borderValue=BORDER)
            for own in self._finder(CLOSE_UP)([view], None):
                edges = np.reshape(own.box, (2, 2)) / CLOSE_UP
                is_it = np.abs(edges.mean(0) - 0.5).max() < 0.1
                if is_it and 0.33 < np.ptp(edges, 0).max() < 0.75 and own.score >= CONFIRMED:
                    back = np.vstack([cv2.invertAffineTransform(matrix), [0, 0, 1]])
                    return moved_mask(back, own, image.shape)
        return None

    def _views(self, side: int, is_thorough: bool) -> set[tuple[float, int]]:
        """Gains and angles. Small people need the picture's own pixels, and near ones fewer."""
        whole = self.model.imgsz / side
        own = max(whole, 1)
        if isinstance(self.model, Detr) or not is_thorough:
            return {(own, 0), *((whole, angle) for angle in range(0, 360, 90))}
        return {
            (ENLARGED * own, 0),
            *((own, angle) for angle in range(0, 360, 90)),
            *((whole, angle) for angle in range(0, 360, 45) if angle % 90 or whole < 0.6),
        }

    def _look(self, image: np.ndarray, gain: float, angle: int) -> Iterator[Mask]:
        size = np.array(image.shape[1::-1])
        scaled = (gain * size).round().clip(1).astype(int)
        turn = cv2.getRotationMatrix2D(((scaled - 1) / 2).tolist(), angle, 1)
        canvas = (np.abs(turn[:, :2]) @ scaled).round().astype(int)
        turn[:, 2] += (canvas - scaled) / 2
        view = cv2.warpAffine(
            resized(image, scaled.tolist()), turn, canvas.tolist(), borderValue=BORDER
        )
        is_fixed = isinstance(self.model, Detr)
        counts = np.ceil((canvas - SHARED) / (self._tile_side() - SHARED)).clip(1).astype(int)
        tile = -(-(canvas + (counts - 1) * SHARED) // counts)
        find = self._finder(self.model.imgsz if is_fixed else -(-int(tile.max()) // 32) * 32)
        starts = (
            np.linspace(0, *own).astype(int) for own in zip(canvas - tile, counts, strict=True)
        )
        back = np.diag([*size / scaled, 1]) @ np.linalg.inv(np.vstack([turn, [0, 0, 1]]))
        for left, top in product(*starts):
            part = np.ascontiguousarray(view[top : top + tile[1], left : left + tile[0]])
            matrix = back @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
            moved = (moved_mask(matrix, own, image.shape) for own in find([part], None))
            yield from filter(None, moved)

    def _tile_side(self) -> int:
        return max(self.model.imgsz, 2 * SHARED) if isinstance(self.model, Detr) else MAX_TILE


class HeadFinder:
    """A pose model takes a lying person's feet for their head, unless it sees them upright."""

    def __init__(self, pose: Detector, hardware: Hardware, engines: Path) -> None:
        self.poses = views.Looker(pose, pose, hardware, engines).poses

    def __call__(self, image: np.ndarray, mask: Mask) -> tuple[float, ...] | None:
        """As in a `Find`. None if the model is sure of it in no turn."""
        box = np.array(mask.box, float)
        side = (box[2:] - box[:2]).max()
        source = views.Zoomed.of(image, window(box, side, image.shape), CLOSE_UP / 2 / side)
        middle = ((box[:2] + box[2:]) / 2 - source.corner) * source.zoom
        turns = [cv2.getRotationMatrix2D(middle.tolist(), own, 1) for own in range(0, 360, 45)]
        for turn in turns:
            turn[:, 2] += CLOSE_UP / 2 - middle
        found = self.poses(source, [np.vstack([own, [0, 0, 1]]) for own in turns], (CLOSE_UP,) * 2)
        for person, score, _ in sorted(found, key=lambda own: -own.score):
            if (
                score >= CONFIRMED
                and has_head(person)
                and overlap(box[None], person.box[None]) > 0.3
            ):
                centre, radius = head_disc(person)
                return *(centre - box[:2]).tolist(), float(radius)
        return None
