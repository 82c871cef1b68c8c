"""Cubic interpolation, with the maximum of the curve."""

import math

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats


class Spline:
    """The curve through four points or more. Importing scipy's would add 0.3 s to a command of 0.2 s."""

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
