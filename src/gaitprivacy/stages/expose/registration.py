"""Lays a release over its original in space, tone and time, and says where that fails."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.video.reader import Video, frame_interval
from gaitprivacy.stages.expose.placement import (
    THUMBNAIL,
    Placement,
    best_step,
    fitted_size,
    guesses,
    resized,
    texture,
    thumbnail,
)

SAMPLES = 5  # frames of the release from which its place and tone are found
SAME_PLACE = 0.6  # pixels
MIN_CORRELATION = 0.7  # of thumbnails, where the release has too little detail for corners
FRAME_CORRELATION = 0.5  # of any one frame's thumbnail, away from its people
PAINTED = 40  # levels
SLACK_SECONDS = 2.0  # by which a frame may be late or early, beyond the difference in length
MAX_SURPLUS = 9000  # frames by which the lengths may differ
MAX_SURPLUS_PAIRS = 20_000_000
JUMP = 60  # levels of evidence that it takes to skip or repeat a frame
KEPT_BYTES = 300_000_000


class TooDifferentError(AuditError):
    """The videos' lengths are beyond what is searched."""


class Greys:
    """A video in grey. A short one is decoded once, however often it is gone through."""

    def __init__(self, video: Video) -> None:
        self.video, self.times, self.size = video, video.times, video.info.size
        self._kept: list[np.ndarray] = []
        if len(video) * self.size[0] * self.size[1] <= KEPT_BYTES:
            self._kept = list(self)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(self._kept or (cv2.cvtColor(own, cv2.COLOR_BGR2GRAY) for own in self.video))

    def some(self, frames: Iterable[int]) -> dict[int, np.ndarray]:
        wanted = {int(frame) for frame in frames}
        return {frame: image for frame, image in enumerate(self) if frame in wanted}


@dataclass(frozen=True)
class Registration:
    placement: Placement
    tone: np.ndarray  # [256] uint8, the original's level for each of the release's
    stated: np.ndarray  # [release frames] the original's frame by number or by time; never falls
    found: np.ndarray  # likewise, by what the pictures show
    is_confirmed: bool  # whether the pictures bear the placement out
    correlation: float  # of the samples with the original

    @classmethod
    def in_place(cls, original: Greys, release: Greys) -> "Registration":
        """A release that was cut anew has the same middle."""
        ours, theirs = len(original.times), len(release.times)
        frames = (np.arange(theirs) + round((ours - theirs) / 2)).clip(0, ours - 1)
        placement = Placement.stretched(original.size, original.size)
        return cls(placement, np.arange(256, dtype=np.uint8), frames, frames, True, 1)


def register(original: Greys, release: Greys) -> Registration:
    stated, bands = _timing(original.times, release.times)
    thumbnails = np.array([thumbnail(image) for image in original])
    chosen = release.some((np.arange(SAMPLES) + 0.5) * len(release.times) / SAMPLES)
    samples = _Samples(chosen, bands, thumbnails)
    placement, is_confirmed = _place(original, release, samples)
    tone = samples.tone(placement)
    pulled = (thumbnail(cv2.LUT(placement.pull(image), tone)) for image in release)
    found = _follow(thumbnails, pulled, _seen_cells(placement), stated, bands)
    return Registration(placement, tone, stated, found, is_confirmed, samples.match(placement)[0])


def fits(original: np.ndarray, release: np.ndarray, free: np.ndarray, play: float = 0) -> bool:
    """Whether two grey frames, laid over each other, show one view in their `free` pixels.

    The release may lie aside by a `play` of that share of the picture's size.
    """
    if play:
        release = _aligned(original, release, free, play)
    before, after = (thumbnail(image).astype(np.float32) for image in (original, release))
    cells = thumbnail(free.view(np.uint8) * np.uint8(255)) == 255
    if cells.sum() < 50:
        return True
    unpainted = cells & (np.abs(after - before) <= PAINTED)  # covers reach beyond people's boxes
    if unpainted.sum() < cells.sum() / 3:
        return False
    cells = unpainted
    inner = cv2.erode(cells.view(np.uint8), np.ones((9, 9), np.uint8)) > 0  # clear of the covers
    cells = inner if inner.sum() > 500 else cells
    ours, theirs = (texture(image)[cells].astype(float) for image in (before, after))
    if ours @ theirs < FRAME_CORRELATION * np.linalg.norm(ours) * np.linalg.norm(theirs) + 1:
        return False
    # A release that is steadied or zoomed fits roughly everywhere, and better a little aside.
    after -= np.median((after - before)[cells])
    around = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
    steps = [(0, 0), *around, *((3 * x, 3 * y) for x, y in around)]
    errors = [np.abs(np.roll(after, step, (0, 1)) - before).clip(max=12) for step in steps]
    quarters = [cv2.resize(own * cells, (2, 2), interpolation=cv2.INTER_AREA) for own in errors]
    return not (np.min(quarters[1:], axis=0) < 0.85 * quarters[0] - 0.3).any()


def _aligned(
    original: np.ndarray, release: np.ndarray, free: np.ndarray, play: float
) -> np.ndarray:
    """The release, shifted to where it fits best."""
    size = fitted_size(original.shape[1::-1], 4 * THUMBNAIL)
    ours, theirs = (texture(resized(own, size)).astype(np.float32) for own in (original, release))
    reach = math.ceil(play * max(size))
    step = best_step(ours * resized(free.view(np.uint8), size), theirs, reach)
    shift = np.column_stack([np.eye(2), np.multiply(step[::-1], original.shape[1] / size[0])])
    return cv2.warpAffine(release, shift, release.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _timing(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame of the release: the original's by the files' word, and [2] a range to try."""
    middles, slack = (ours[1:] + ours[:-1]) / 2, round(SLACK_SECONDS / frame_interval(ours))
    readings = np.arange(len(theirs))[None]
    if len(ours) != len(theirs):  # they start together, end together, or differ in speed
        moments = theirs, theirs + ours[-1] - theirs[-1], np.linspace(0, ours[-1], len(theirs))
        readings = np.searchsorted(middles, moments)
    surplus = np.ptp(readings, axis=0)
    if surplus.max() > MAX_SURPLUS or surplus.sum() > MAX_SURPLUS_PAIRS:
        raise TooDifferentError(
            f"The videos last {ours[-1]:.0f} s and {theirs[-1]:.0f} s, which is too different to "
            "search. Cut the original to the part that was delivered."
        )
    bands = np.column_stack([readings.min(0) - slack, readings.max(0) + slack + 1])
    return readings[0], bands.clip(0, len(ours))


class _Samples:
    """A few frames of the release, each with the frames of the original that it may show."""

    def __init__(
        self, images: dict[int, np.ndarray], bands: np.ndarray, thumbnails: np.ndarray
    ) -> None:
        self.images, self.thumbnails = list(images.values()), thumbnails
        self.bands = [range(*bands[frame]) for frame in images]
        self.textures = {i: texture(thumbnails[i]) for i in set().union(*self.bands)}

    def match(self, placement: Placement) -> tuple[float, list[int]]:
        """The mean correlation with the best frames of the original, and those frames."""
        seen, scores, frames = _seen_cells(placement), [], []
        for image, band in zip(self.images, self.bands, strict=True):
            own = (texture(thumbnail(placement.pull(image))) * seen).ravel().astype(np.float32)
            others = np.array([self.textures[i].ravel() for i in band], np.float32)
            lengths = np.linalg.norm(others, axis=1) * np.linalg.norm(own) + 1
            correlations = np.abs(others @ own) / lengths
            scores.append(correlations.max())
            frames.append(band[correlations.argmax()])
        return float(np.mean(scores)), frames

    def views(self) -> set[int]:
        """The frames worth matching: a few of a fixed camera, and all of a moving one."""
        frames = sorted(self.textures)
        chosen = frames[:1]
        for frame in frames:
            change = cv2.absdiff(self.thumbnails[frame], self.thumbnails[chosen[-1]])
            if (change > 3).mean() > 0.4 or frame - chosen[-1] > len(frames) / 5:
                chosen.append(frame)
        return set(chosen)

    def tone(self, placement: Placement) -> np.ndarray:
        """A curve that most cells follow; those of the people need not."""
        levels, seen = np.linspace(0, 1, 256), _seen_cells(placement)
        before = self.thumbnails[self.match(placement)[1]][:, seen].ravel().astype(float)
        after = np.ravel([thumbnail(placement.pull(image))[seen] for image in self.images]) / 255
        if len(before) < 50 or after.std() < 0.01:
            return np.arange(256, dtype=np.uint8)
        starts = [np.abs(before - 255 * after), np.abs(before - 255 * (1 - after)), 0 * before]
        curves = []
        for error in starts:
            for _ in range(8):
                weights = 1 / (1 + (error / (2 * np.median(error) + 1)) ** 2)
                curve = np.polynomial.Chebyshev.fit(after, before, 3, [0, 1], w=weights, full=True)[
                    0
                ]
                error = np.abs(curve(after) - before)
            curves.append((np.median(error), curve))
        least, curve = min(curves, key=lambda own: own[0])
        if np.median(starts[0]) <= least + 0.5:
            return np.arange(256, dtype=np.uint8)
        # People may be darker or lighter than all else, where a polynomial runs wild.
        known = levels.clip(*np.quantile(after[weights > 0.5], [0.005, 0.995]))
        slope = np.polyfit(known, curve(known), 1)[0] if np.ptp(known) > 0.02 else 255
        return (curve(known) + slope * (levels - known)).round().clip(0, 255).astype(np.uint8)


def _place(original: Greys, release: Greys, samples: _Samples) -> tuple[Placement, bool]:
    def refined(placement: Placement) -> Placement | None:
        frames = samples.match(placement)[1]
        images = original.some(frames)
        return placement.refined(zip((images[i] for i in frames), samples.images, strict=True))

    plain = Placement.stretched(original.size, release.size)
    better = refined(plain)
    if better and better.distance(plain) < SAME_PLACE:
        return plain, True
    views = samples.views()
    tried = (image for frame, image in enumerate(original) if frame in views)
    options = [plain, *([better] if better else []), *guesses(tried, samples.images[::2])]
    best = max(options, key=lambda option: samples.match(option)[0])
    if better := refined(best):
        return better, True
    return best, samples.match(best)[0] >= MIN_CORRELATION


def _follow(
    originals: np.ndarray,
    release: Iterable[np.ndarray],
    seen: np.ndarray,
    stated: np.ndarray,
    bands: np.ndarray,
) -> np.ndarray:
    """The rising path through the original's thumbnails that best explains the release's.

    Only what is unusual in a frame of the original, and kept in the release, is evidence. A plain
    difference would pair an erased person with the frames in which nobody is there.
    """
    usual = np.median(originals[:: len(originals) // 25 + 1], axis=0).astype(np.uint8)
    totals, start, steps = np.zeros(1), -1, []
    for image, (first, stop), step in zip(release, bands, np.diff(stated, prepend=-1), strict=True):
        band = originals[first:stop].reshape(stop - first, -1)
        unusual, error = (
            cv2.absdiff(band, np.tile(own.ravel(), (len(band), 1))) for own in (usual, image)
        )
        evidence = (np.minimum(unusual, 40).astype(np.int16) - 2 - 4 * error.astype(np.int16)).clip(
            0
        )
        earlier = np.arange(first, stop) - start  # places in the last frame's band
        leaders = np.maximum.accumulate(
            np.where(totals == np.maximum.accumulate(totals), np.arange(len(totals)), 0)
        )
        jumps, steady = leaders[earlier.clip(max=len(totals) - 1)], earlier - step
        is_open = (steady >= 0) & (steady < len(totals))
        onward = np.where(is_open, totals[steady.clip(0, len(totals) - 1)], -np.inf)
        steps.append(np.where(onward >= totals[jumps] - JUMP, steady, jumps).astype(np.int16))
        totals = np.maximum(onward, totals[jumps] - JUMP) + evidence[:, seen.ravel()].sum(1)
        start = first
    path, place = [], int(totals.argmax())
    for (first, _), back in zip(bands[::-1], steps[::-1], strict=True):
        path.append(first + place)
        place = int(back[place])
    return np.array(path[::-1])


def _seen_cells(placement: Placement) -> np.ndarray:
    return thumbnail(placement.seen.view(np.uint8) * np.uint8(255)) == 255
