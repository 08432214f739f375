"""The three-phase one-cycle schedule, as a function of the step, so that resuming is exact."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class OneCycle:
    steps: int
    peak: float
    rising: float = 0.475  # the share of the steps in which the rate rises, and then falls

    def at(self, step: int) -> tuple[float, float]:
        """The learning rate and Adam's β₁ for an update, counted from 0."""
        low, top = self.peak / 100, self.rising * self.steps - 1
        if step <= top:
            share = step / top if top else 1
            return _ease(low, self.peak, share), _ease(0.95, 0.85, share)
        if step <= 2 * top:
            share = (step - top) / top
            return _ease(self.peak, low, share), _ease(0.85, 0.95, share)
        return _ease(low, self.peak / 1e6, (step - 2 * top) / (self.steps - 1 - 2 * top)), 0.95


def _ease(start: float, end: float, share: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * share)) / 2
