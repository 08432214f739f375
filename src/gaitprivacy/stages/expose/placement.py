"""Where the original's picture lies in a release that may be shifted, cropped, scaled or mirrored.

Pictures are compared by their texture, which a change of tone keeps, or at most negates.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.vision.regions import window

Size = tuple[int, int]  # width, height

THUMBNAIL = 96 * 54  # pixels
WORKING = 640 * 360  # pixels, at which corners are matched
MIN_MATCHES = 15
TRIED = 2  # frames of the original for each sample


@dataclass(frozen=True)
class Placement:
    matrix: np.ndarray  # [3, 3] from the original's pixel centres to the release's
    original: Size
    release: Size

    @classmethod
    def stretched(cls, original: Size, release: Size) -> "Placement":
        return cls(_scaling(original, release), original, release)

    @cached_property
    def scale(self) -> float:
        """The release's pixels for each of the original's, in the coarser direction."""
        return float(np.linalg.svd(self.matrix[:2, :2], compute_uv=False).min())

    @cached_property
    def seen(self) -> np.ndarray:
        """[H, W] bool: the pixels of the original that the release shows."""
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        ones = np.ones(self.release[::-1], np.uint8)
        return cv2.warpAffine(ones, self.matrix[:2], self.original, flags=flags) > 0

    @cached_property
    def beyond(self) -> np.ndarray:
        """[H, W] bool: the pixels of the release that lie well outside the original."""
        ones = np.ones(self.original[::-1], np.uint8)
        inside = cv2.warpAffine(ones, self.matrix[:2], self.release, flags=cv2.INTER_NEAREST)
        return cv2.dilate(inside, np.ones((9, 9), np.uint8)) == 0

    @cached_property
    def _is_in_place(self) -> bool:
        return self.original == self.release and np.allclose(self.matrix, np.eye(3))

    def pull(self, image: np.ndarray) -> np.ndarray:
        """A picture of the release, laid over the original."""
        if self._is_in_place:
            return image
        matrix = self.matrix
        if self.scale > 1.3:  # warping alone would skip pixels
            size = round(self.release[0] / self.scale), round(self.release[1] / self.scale)
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            matrix = _scaling(self.release, size) @ matrix
        flags, border = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return cv2.warpAffine(image, matrix[:2], self.original, flags=flags, borderMode=border)

    def to_release(self, box: np.ndarray) -> np.ndarray:
        return moved_box(self.matrix, box)

    def to_original(self, box: np.ndarray) -> np.ndarray:
        return moved_box(np.linalg.inv(self.matrix), box)

    def distance(self, other: "Placement") -> float:
        """How far apart the two put the picture's edges, in the original's pixels."""
        whole = np.array([0, 0, *self.original])
        return float(np.abs(other.to_original(self.to_release(whole)) - whole).max())

    def refined(self, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> "Placement | None":
        """From grey frames of the original and the release. None if their corners disagree."""
        size = fitted_size(self.original, WORKING)
        corners = []
        for original, release in pairs:
            before, after = (texture(resized(own, size)) for own in (original, self.pull(release)))
            after = after if np.vdot(before.astype(np.float32), after) >= 0 else -after
            seen = resized(self.seen.view(np.uint8), size)
            corners.append(follow_corners(_unsigned(before), _unsigned(after), seen))
        start, end = map(np.vstack, zip(*corners, strict=True))
        matrix, matches = consensus(start, end, 0.7)
        if matches < max(MIN_MATCHES, 0.15 * len(start)):
            return None
        working = _scaling(self.original, size)
        matrix = self.matrix @ np.linalg.inv(working) @ matrix @ working
        return Placement(matrix, self.original, self.release)


def guesses(originals: Iterable[np.ndarray], samples: list[np.ndarray]) -> Iterator[Placement]:
    """Those that the most corners support, between grey frames of the original and of the release.

    Under a moving camera, only the right frame of the original gives the right place.
    """
    orb, matcher = cv2.ORB.create(600), cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)

    def corners(image: np.ndarray, mirror: bool = False, sign: int = 1) -> tuple[np.ndarray, ...]:
        """Their places in the picture as it was given, and their descriptions."""
        size = fitted_size(_size(image), WORKING, 4)
        view = _unsigned(sign * texture(resized(image, size)))
        points, looks = orb.detectAndCompute(cv2.flip(view, 1) if mirror else view, None)
        places = np.array([point.pt for point in points], np.float32).reshape(-1, 2)
        places[:, 0] = size[0] - 1 - places[:, 0] if mirror else places[:, 0]
        return places, looks

    views = [(mirror, sign) for mirror in (False, True) for sign in (1, -1)]
    theirs = [[corners(sample, *view) for view in views] for sample in samples]
    best: list[list[tuple[int, np.ndarray]]] = [[] for _ in samples]
    for image in originals:
        places, looks = corners(image)
        for own, variants in zip(best, theirs, strict=True):
            for variant in list(variants):
                other_places, other_looks = variant
                if min(len(places), len(other_places)) < MIN_MATCHES:
                    continue
                pairs = [m for m in matcher.match(looks, other_looks) if m.distance < 48]
                start = places[[pair.queryIdx for pair in pairs]]
                matrix, matches = consensus(start, other_places[[p.trainIdx for p in pairs]], 1.5)
                if matches >= MIN_MATCHES:
                    own.append((matches, matrix))
                if matches >= 5 * MIN_MATCHES:  # this settles whether it is mirrored or negated
                    variants[:] = [variant]
                    break
            own[:] = sorted(own, key=lambda found: -found[0])[:TRIED]
    for own in best:
        for _, matrix in own:
            sizes = _size(image), _size(samples[0])
            first, last = (_scaling(size, fitted_size(size, WORKING, 4)) for size in sizes)
            yield Placement(np.linalg.inv(last) @ matrix @ first, *sizes)


def follow_corners(
    before: np.ndarray, after: np.ndarray, within: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """[N, 2] corners of one uint8 picture, and where they lie in a similar one."""
    start = cv2.goodFeaturesToTrack(before, 300, 0.01, max(before.shape) / 50, mask=within)
    if start is None:
        return np.zeros((0, 2), np.float32), np.zeros((0, 2), np.float32)
    end, found, _ = cv2.calcOpticalFlowPyrLK(before, after, start, start.copy())
    return start[found > 0], end[found > 0]


def consensus(start: np.ndarray, end: np.ndarray, tolerance: float) -> tuple[np.ndarray, int]:
    """The [3, 3] affine map that takes the most points to their ends, and how many it does."""
    if len(start) >= MIN_MATCHES:
        matrix, agree = cv2.estimateAffine2D(
            start, end, ransacReprojThreshold=tolerance, maxIters=500
        )
        if matrix is not None and np.linalg.cond(matrix[:, :2]) < 4:
            return np.vstack([matrix, [0, 0, 1]]), int(agree.sum())
    return np.eye(3), 0


def best_step(detail: np.ndarray, other: np.ndarray, reach: int) -> tuple[int, int]:
    """The rows and columns by which to roll `other`."""
    if not reach:
        return 0, 0
    scores = cv2.matchTemplate(np.pad(other, reach), detail, cv2.TM_CCORR)
    column, row = cv2.minMaxLoc(scores)[3]
    return reach - row, reach - column


def texture(grey: np.ndarray) -> np.ndarray:
    """int8: the fine detail, in units of its own strength nearby."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.7)
    detail = smooth - cv2.blur(smooth, (9, 9))
    return (48 * detail / np.sqrt(cv2.blur(detail**2, (15, 15)) + 2)).clip(-96, 96).astype(np.int8)


def thumbnail(grey: np.ndarray) -> np.ndarray:
    return resized(grey, fitted_size(_size(grey), THUMBNAIL))


def fitted_size(size: Size, pixels: int, most: float = 1) -> Size:
    """Of the same shape, with that many pixels, but enlarged by `most` at most."""
    scale = min(np.sqrt(pixels / (size[0] * size[1])), most)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def resized(image: np.ndarray, size: Size) -> np.ndarray:
    shrinks = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def moved_box(matrix: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The box around a box's corners, after a map between pixel centres."""
    corners = (np.asarray(box)[[[0, 1], [0, 3], [2, 1], [2, 3]]] - 0.5) @ matrix[:2, :2].T
    corners += matrix[:2, 2] + 0.5
    return np.concatenate([corners.min(0), corners.max(0)])


def moved_mask(matrix: np.ndarray, mask: Mask, shape: tuple[int, ...]) -> Mask | None:
    """After such a map into a picture of that shape. None if nothing of it is left."""
    rows, columns = window(moved_box(matrix, np.array(mask.box)), 0, shape)
    size = columns.stop - columns.start, rows.stop - rows.start
    if not min(size):
        return None
    matrix = matrix[:2].copy()
    matrix[:, 2] += matrix[:, :2] @ mask.box[:2] - [columns.start, rows.start]
    pixels = cv2.warpAffine(mask.pixels(), matrix, size)
    x, y, width, height = cv2.boundingRect(pixels)
    inner = pixels[y : y + height, x : x + width]
    left, top = columns.start + x, rows.start + y
    return Mask.pack(mask.frame, left, top, mask.score, inner) if inner.size else None


def _unsigned(values: np.ndarray) -> np.ndarray:
    return values.view(np.uint8) ^ np.uint8(128)


def _size(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]


def _scaling(size: Size, other: Size) -> np.ndarray:
    x, y = np.divide(other, size)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
