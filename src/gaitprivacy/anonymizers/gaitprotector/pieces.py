"""A clip of any length is protected in overlapping pieces, which bounds memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from gaitprivacy.anonymizers.gaitprotector.walkers import simulated_target
from gaitprivacy.data.rates import usual_rate
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.data.walks import take
from gaitprivacy.recognizers.silhouette.gei import SHIN_ROWS, spread
from gaitprivacy.vision.outlines import FADE, faded

WINDOWS = 8  # in a piece, at most, and a little more that it shares with the piece before
TARGET_FRAMES = 240  # several strides at any usual frame rate
STILL_LEGS = 0.005  # heights; a spread that varies less than this is noise


@dataclass(frozen=True)
class Piece:
    source: Silhouettes
    target: Silhouettes
    start: int  # in the clip
    windows: list[slice]
    device: torch.device

    @cached_property
    def frames(self) -> Tensor:
        """The source's, [T, 64, 64] from 0 to 1."""
        return torch.tensor(self.source.frames, device=self.device) / 255

    @cached_property
    def stance(self) -> Tensor:
        """[T, 3]: 1, how far apart the legs are, and how fast they open.

        A change that is a weighted sum of these follows the steps, and does not flicker.
        """
        blur = max(0.06 * (rate(self.source) or 1), 0.5)  # frames
        apart = spread(self.source.frames[:, SHIN_ROWS].sum(1) / 255)[0]
        apart, opening = (gaussian_filter1d(apart, blur, order=order) for order in (0, 1))
        apart -= apart.mean()
        opening *= apart.std() / (opening.std() + 1e-9)
        swings = np.c_[apart, opening] / (2**0.5 * apart.std() + STILL_LEGS)
        return torch.tensor(np.c_[np.ones(len(apart)), swings]).to(self.frames)


def pieces(
    source: Silhouettes,
    target: Silhouettes | None,
    window: int,
    random: Generator,
    device: torch.device,
) -> Iterator[Piece]:
    """Without a target, all pieces get one simulated walker, each from the side that suits it."""
    walker = int(random.integers(2**63))
    for span in _evenly(len(source.frames), WINDOWS * window):
        start = max(span.start - FADE, 0)
        part = take(source, slice(start, span.stop))
        aim = simulated_target(part, walker) if target is None else _middle(target)
        yield Piece(part, aim, start, _evenly(len(part.frames), window), device)


def joined(parts: Iterator[Piece], protect: Callable[[Piece], np.ndarray]) -> np.ndarray:
    """[T, 64, 64] uint8, 0 or 255, from each piece's binary masks."""
    done: list[np.ndarray] = []
    for piece in parts:
        masks = protect(piece)
        if shared := len(done) - piece.start:
            masks[:shared] = faded(np.stack(done[piece.start :]), masks[:shared])
        done[piece.start :] = masks
    return np.stack(done) * np.uint8(255)


def rate(walk: Silhouettes) -> float | None:
    return usual_rate([walk]) if len(walk.times) > 1 else None


def _middle(target: Silhouettes) -> Silhouettes:
    start = max(len(target.frames) - TARGET_FRAMES, 0) // 2
    return take(target, slice(start, start + TARGET_FRAMES))


def _evenly(length: int, longest: int) -> list[slice]:
    count = -(-length // longest)
    return [slice(i * length // count, (i + 1) * length // count) for i in range(count)]
