"""The fast path: finds people in a stream of frames, with their poses or their masks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import cv2
import numpy as np

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.prefetch import ahead
from gaitprivacy.core.skeleton import JOINTS
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.study.settings.detectors import Yolo
from gaitprivacy.vision.framewise import refuse_crowd, untracked
from gaitprivacy.vision.yolo.letterbox import Letterbox
from gaitprivacy.vision.yolo.search import Logits, People, Search, sigmoid
from gaitprivacy.vision.yolo.windows import MIN_INPUT, Window, choose_window

BATCH = 16
FAINT = 0.2  # of `min_score`: whoever scores this in one frame may be found in the next
SURE = 0.7  # a lower score depends on the surroundings, so a window could lose that person


@dataclass(frozen=True)
class _Found:
    """In one batch of frames, or a part of it."""

    first_frame: int
    people: People
    box: np.ndarray  # [K, 4] frame pixels
    letterbox: Letterbox
    window: Window

    @classmethod
    def of(cls, first_frame: int, people: People, whole: Letterbox, window: Window) -> "_Found":
        refuse_crowd(int(np.bincount(people.image).max(initial=0)))
        part = whole.within(window.left, window.top)
        box = part.to_frame(people.box.reshape(-1, 2, 2)).reshape(-1, 4)
        return cls(first_frame, people, box, part, window)

    @property
    def seen(self) -> np.ndarray:
        """The rows of those who do not lie wholly in the padding."""
        return np.flatnonzero((self.box[:, 2:] > self.box[:, :2]).all(1))


class _Detector:
    def __init__(self, settings: Yolo, hardware: Hardware, search: Search) -> None:
        self.settings, self.search = settings, search
        on_cpu = search.engine.is_on_cpu
        self.windowed = settings.window and on_cpu
        self.decodes_ahead = hardware.threads > 1 or not on_cpu

    def _find(self, images: Iterable[np.ndarray], preferred: Sequence[Window]) -> Iterator[_Found]:
        batches, min_score = self._fitted(images), self.settings.min_score
        wishes = iter(preferred)
        if self.decodes_ahead:
            batches = ahead(batches)
        for number, (batch, letterbox) in enumerate(batches):
            blank, whole = letterbox.is_blank(batch), Window(0, 0, *batch.shape[2:0:-1])
            window, start = whole, number * BATCH
            if self.windowed and max(whole) >= MIN_INPUT and len(batch) > 2:
                first = self.search(batch[:1], blank[:1], FAINT * min_score, is_usual=True)
                window = self._window(batch, first, whole, next(wishes, None))
                if window.right == 0:
                    yield _Found.of(start, first.above(math.inf), letterbox, window)
                    continue
                if window == whole:  # then the first frame is done
                    yield _Found.of(start, first.above(min_score), letterbox, whole)
                    batch, blank, start = batch[1:], blank[1:], start + 1
            batch = batch[:, window.top : window.bottom, window.left : window.right]
            # The views of a harder search, which has no windows, come in many shapes.
            people = self.search(batch, blank, min_score, is_usual=self.windowed)
            yield _Found.of(start, people, letterbox, window)

    def _window(
        self, batch: np.ndarray, first: People, whole: Window, preferred: Window | None
    ) -> Window:
        window = choose_window(batch, first.box, preferred)
        is_unsure = ((first.score > self.settings.min_score / 2) & (first.score < SURE)).any()
        return whole if is_unsure and window != preferred else window

    def _fitted(self, images: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, Letterbox]]:
        stream = iter(images)
        for first in stream:  # each is shrunk as it comes, since 16 large frames take gigabytes
            letterbox = Letterbox(first.shape[1], first.shape[0], self.settings.imgsz)
            batch = map(letterbox.fit, chain([first], islice(stream, BATCH - 1)))
            yield np.stack(list(batch)), letterbox


class PoseDetector(_Detector):
    def __call__(
        self, images: Iterable[np.ndarray], video: VideoInfo, windows: Sequence[Sequence[int]] = ()
    ) -> Poses:
        """Everyone in one or more BGR frames of equal size.

        The original's `windows` are kept where they suffice: another would move the keypoints.
        """
        parts, searched = [], []
        for found in self._find(images, [Window(*own) for own in windows]):
            if found.first_frame % BATCH == 0:
                searched.append(found.window)
            people = found.people
            values, cell = self.search.values(people, len(JOINTS), 3), people.cell[:, None]
            points = (values[..., :2] * 2 + cell[..., :2]) * cell[..., 2:]
            joints = np.dstack([found.letterbox.to_frame(points), sigmoid(values[..., 2])])
            columns = found.first_frame + people.image, found.box, people.score, joints
            parts.append([column[found.seen] for column in columns])
        return untracked(parts, video, self.search.name, searched)


class MaskDetector(_Detector):
    def __call__(self, images: Iterable[np.ndarray], poses: object = None) -> list[Mask]:
        """Everyone in BGR frames of equal size, whatever other class scores higher there."""
        masks = []
        for found in self._find(images, ()):
            logits = self.search.mask_logits(found.people)
            masks += [_mask(found, row, logits[row]) for row in found.seen]
        return masks


def _mask(found: _Found, row: int, logits: Logits) -> Mask:
    people, box, letterbox = found.people, found.box[row], found.letterbox
    image = int(people.image[row])
    left, top = math.floor(box[0]), math.floor(box[1])
    size = math.ceil(box[2]) - left, math.ceil(box[3]) - top
    # Sample the logits at the centres of the box's own pixels; nothing else is enlarged.
    step = letterbox.gain / logits.stride
    corner = letterbox.corner / logits.stride - logits.corner
    origin = (np.array([left, top]) + 0.5) * step + corner - 0.5
    enlarged = cv2.warpAffine(
        logits.values,
        np.column_stack([np.diag(step), origin]),
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return Mask.pack(found.first_frame + image, left, top, float(people.score[row]), enlarged > 0)
