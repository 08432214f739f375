"""Runs a YOLO network on a batch of fitted frames. All positions are in pixels of its input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.tracking import groups
from gaitprivacy.vision.regions import paint_box, window

NMS_OVERLAP = 0.7  # ultralytics' default
REACH = 2  # cells around a place that the head's output there depends on
BLOCK = 4  # cells; areas are made of such blocks, since each new size needs new kernels
FEW, MANY = 8, 64  # likewise, patches come in multiples of the first, and no more than the second


class Engine(Protocol):
    """Runs what `network.parts_of` gives. Features stay in its own kind of array, on its device.
    Several threads may call it at once."""

    name: str
    is_on_cpu: bool

    def trunk(self, images: np.ndarray, is_usual: bool) -> tuple[np.ndarray, list[Any]]:
        """`is_usual` says that many more images will have this shape."""

    def branch(self, name: str, windows: Any, inside: np.ndarray) -> np.ndarray: ...

    def prototypes(self, areas: Sequence[Any]) -> list[np.ndarray]:
        """Of each area [h, w, C] of the first level's features."""


@dataclass(frozen=True)
class People:
    """The K people in a batch, in frame order and then by falling score."""

    place: np.ndarray  # [K, 4] level, image, row and column of the cell that found the person
    box: np.ndarray  # [K, 4]
    score: np.ndarray  # [K]
    maps: list[Any]  # the features of each level, [B, h, w, C]
    strides: np.ndarray  # of each level

    @property
    def image(self) -> np.ndarray:
        """[K] positions in the batch."""
        return self.place[:, 1]

    @property
    def cell(self) -> np.ndarray:
        return _cells(self.place, self.strides)

    def above(self, min_score: float) -> "People":
        """As a search with that limit finds them, since nobody suppresses a likelier person."""
        kept = self.score > min_score
        return replace(self, place=self.place[kept], box=self.box[kept], score=self.score[kept])


class Logits(NamedTuple):
    """Of someone's mask, around their box."""

    values: np.ndarray  # [h, w]
    corner: np.ndarray  # x and y of the first value, in values
    stride: float  # pixels from one value to the next


@dataclass
class Search:
    engine: Engine
    name: str

    def __call__(
        self, batch: np.ndarray, blank: np.ndarray, min_score: float, is_usual: bool
    ) -> People:
        """In RGB frames [B, H, W, 3], but for those that are `blank` [B]."""
        logits, maps = self.engine.trunk(batch, is_usual)
        # NaN passes no threshold, so it would look like a picture with nobody in it.
        if not np.isfinite(logits).all():
            raise AuditError(f"{self.name} gave non-finite scores. Try `precision: float32`.")
        # Models may see a person at the edge of the padding even when a frame is blank.
        logits[blank] = -np.inf
        place, score = _candidates(logits, maps, min_score)
        strides = np.array([batch.shape[1] / own.shape[1] for own in maps], np.float32)
        box, kept = np.empty((0, 4), np.float32), np.empty(0, int)
        if len(place):
            box = _boxes(self._branch("boxes", maps, place), _cells(place, strides))
            rows = (own for _, own in groups(place[:, 1]))
            kept = np.concatenate([own[_distinct(box[own], score[own])] for own in rows])
        return People(place[kept], box[kept], score[kept], maps, strides)

    def values(self, people: People, *shape: int) -> np.ndarray:
        """[K, *shape] keypoint offsets, or mask coefficients."""
        if not len(people.place):
            return np.empty((0, *shape), np.float32)
        return self._branch("values", people.maps, people.place).reshape(-1, *shape)

    def mask_logits(self, people: People) -> list[Logits]:
        """For each person. Prototypes are a third of the model's work, and most show nobody."""
        if not len(people.place):
            return []
        features, stride = people.maps[0], float(people.strides[0])
        boxes, areas, owners = people.box / stride, list[tuple[int, slice, slice]](), []
        for image, rows in groups(people.image):
            own, chosen = _areas(boxes[rows], features.shape[1:3])
            owners += (len(areas) + chosen).tolist()
            areas += [(image, *area) for area in own]
        prototypes = self.engine.prototypes([features[area] for area in areas])
        found, coefficients = [], self._branch("values", people.maps, people.place)
        for box, owner, weights in zip(boxes, owners, coefficients, strict=True):
            whole, (_, rows, columns) = prototypes[owner], areas[owner]
            fine, start = len(whole) / (rows.stop - rows.start), [columns.start, rows.start]
            part = window((box - np.tile(start, 2)) * fine, 2, whole.shape)
            corner = np.multiply(start, fine) + np.array([part[1].start, part[0].start])
            values = np.einsum("hwc,c->hw", whole[part], weights)
            found.append(Logits(values, corner, stride / fine))
        return found

    def _branch(self, kind: str, maps: list[Any], place: np.ndarray) -> np.ndarray:
        """[N, outputs] at those cells, each from the branch of its level."""
        outputs, order = [], []
        for level, rows in groups(place[:, 0]):
            step = MANY if self.engine.is_on_cpu else len(rows)
            for own in np.split(rows, range(step, len(rows), step)):
                padded = np.resize(own, -(-len(own) // FEW) * FEW)
                patches = _patches(maps[level], *place[padded, 1:].T)
                outputs.append(self.engine.branch(f"{kind}{level}", *patches)[: len(own)])
            order.append(rows)
        return np.concatenate(outputs)[np.concatenate(order).argsort()]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(min=-80)))


def _candidates(
    logits: np.ndarray, maps: list[Any], min_score: float
) -> tuple[np.ndarray, np.ndarray]:
    """The cells that score high enough: their level, image, row and column [N, 4], and scores."""
    ends = np.cumsum([own.shape[1] * own.shape[2] for own in maps])
    places, scores = [], []
    for level, flat in enumerate(np.split(sigmoid(logits), ends[:-1], 1)):
        grid = flat.reshape(maps[level].shape[:3])
        places.append(np.insert(np.argwhere(grid > min_score), 0, level, 1))
        scores.append(grid[grid > min_score])
    return np.concatenate(places), np.concatenate(scores)


def _cells(place: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """[N, 3] x, y and stride."""
    return np.column_stack([place[:, [3, 2]], strides[place[:, 0]]]).astype(np.float32)


def _patches(
    features: Any, image: np.ndarray, y: np.ndarray, x: np.ndarray
) -> tuple[Any, np.ndarray]:
    """The 5×5 cells around K cells of features [B, h, w, C], as a `PatchBranch` takes them."""
    _, height, width, _ = features.shape
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 9)
    ys, xs = (own[:, None, None] + step[:, None] + step for own, step in ((y, down), (x, across)))
    inside = (ys >= 0) & (ys < height) & (xs >= 0) & (xs < width)
    cells = features[image[:, None, None], ys.clip(0, height - 1), xs.clip(0, width - 1)]
    cells[~inside] = 0
    return cells.reshape(len(cells), 9, -1), inside[:, :, 4:5].astype(np.float32)


def _boxes(outputs: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Each side of a box is a distribution over distances from its cell, in cells."""
    sides = outputs.reshape(len(outputs), 4, -1)
    sides = np.exp(sides - sides.max(2, keepdims=True))
    reach = (sides * np.arange(sides.shape[2], dtype=np.float32)).sum(2) / sides.sum(2)
    centre = cell[:, :2] + 0.5
    return np.hstack([centre - reach[:, :2], centre + reach[:, 2:]]) * cell[:, 2:]


def _distinct(boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The rows that non-maximum suppression keeps, by falling score."""
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return np.asarray(cv2.dnn.NMSBoxes(sized.tolist(), scores.tolist(), 0, NMS_OVERLAP), int)


def _areas(
    boxes: np.ndarray, shape: tuple[int, int]
) -> tuple[list[tuple[slice, slice]], np.ndarray]:
    """Areas of a map that hold the [N, 4] boxes with all that their masks depend on, and [N] the
    one that holds each. Everything is in cells."""
    wanted = np.zeros(-(-np.array(shape) // BLOCK), np.uint8)
    for box in boxes:
        paint_box(wanted, box / BLOCK, REACH / BLOCK)
    _, labels, facts, _ = cv2.connectedComponentsWithStats(wanted, connectivity=4)
    blocks = np.hstack([facts[1:, :2], facts[1:, :2] + facts[1:, 2:4]])
    if facts[1:, 2:4].prod(1).sum() >= wanted.size:
        return [window(np.r_[0, 0, shape[::-1]], 0, shape)], np.zeros(len(boxes), int)
    # A box always holds the centre of the cell that found it, so this is within the map.
    x, y = (boxes[:, :2].clip(0) // BLOCK).astype(int).T
    return [window(own * BLOCK, 0, shape) for own in blocks], labels[y, x] - 1
