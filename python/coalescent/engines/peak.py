"""The maximum of a log-likelihood curve in ln θ, and its likelihood-ratio interval."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats


def interval_drop(level: float) -> float:
    """How far the log-likelihood falls at the ends of an interval: half the χ² quantile, at one degree."""
    return NormalDist().inv_cdf((1 + level) / 2) ** 2 / 2


def widened(centre: float, ends: tuple[float, float], sd: float, drop: float) -> tuple[float, float]:
    """An interval at the level of ``drop``, with an independent normal error added to each side."""
    if not sd:
        return ends
    below, above = (math.hypot(end - centre, sd * math.sqrt(2 * drop)) for end in ends)
    return centre - below, centre + above


@dataclass(frozen=True)
class Peak:
    theta: float
    log_likelihood: float
    interval: tuple[float, float]
    theta_error: float = 0.0

    @staticmethod
    def from_logs(
        best: float, log_likelihood: float, ends: tuple[float, float], error: float = 0.0
    ) -> "Peak":
        theta = math.exp(best)
        return Peak(theta, log_likelihood, (math.exp(ends[0]), math.exp(ends[1])), theta * error)

    def widened(self, sd: float, drop: float) -> tuple[float, float]:
        """The interval, with an error of ``sd`` in ln θ added."""
        if not sd:
            return self.interval
        low, high = map(math.log, self.interval)
        low, high = map(math.exp, widened(math.log(self.theta), (low, high), sd, drop))
        return low, high


class Spline:
    """Cubic interpolation through four points or more. (scipy's takes longer to import than a small job
    runs.)
    """

    def __init__(self, x: Floats, y: Floats) -> None:
        self._x, self._y = x, y
        self._fine = np.interp(np.linspace(0, x.size - 1, 200 * x.size), np.arange(x.size), x)
        self._values = self(self._fine)
        self._best = int(np.argmax(self._values))

    def __call__(self, x: ArrayLike) -> Floats:
        x = np.asarray(x, dtype=float)
        first = np.clip(np.searchsorted(self._x, x) - 2, 0, self._x.size - 4)
        total = np.zeros_like(x)
        for own in range(4):
            others = (self._x[first + other] for other in range(4) if other != own)
            total += self._y[first + own] * math.prod((x - at) / (self._x[first + own] - at) for at in others)
        return total

    def argmax(self) -> float:
        return float(self._fine[self._best])

    def sharpness(self) -> float:
        """Minus the second derivative at the maximum."""
        step = float(np.diff(self._x).min())
        return max(float(self(self.argmax() + step * np.array([-1, 0, 1])) @ [-1, 2, -1]) / step**2, 1e-9)

    def crossings(self, drop: float) -> tuple[float, float]:
        """The nearest points on each side that lie ``drop`` below the maximum; infinite if there is none."""

        def crossing(direction: int) -> float:
            fallen = np.maximum.accumulate(self._values[self._best] - self._values[self._best :: direction])
            return float(
                np.interp(drop, fallen, self._fine[self._best :: direction], right=direction * math.inf)
            )

        return crossing(-1), crossing(1)
