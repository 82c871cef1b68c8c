"""An exact log-likelihood is smooth in ln θ, so a dozen values give its whole curve and its maximum."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev

from coalescent._util.arrays import Floats

TOLERANCE = 1e-8
FIRST_NODES = 7
MAX_NODES = 385
USUAL_NODES = 2 * FIRST_NODES - 1

Function = Callable[[Floats], Floats]


class Interpolant:
    """The polynomial in ln θ through a function's values at the Chebyshev points of a range."""

    def __init__(self, function: Function, low: float, high: float) -> None:
        self._function, self._range = function, (low, high)
        self._fit(function(np.exp(self._nodes(FIRST_NODES))))

    def _nodes(self, count: int) -> Floats:
        low, high = self._range
        return np.asarray(low + (high - low) * np.sin(np.linspace(0, np.pi / 2, count)) ** 2, float)

    def _fit(self, values: Floats) -> None:
        self._values = values
        self.polynomial = Chebyshev.fit(self._nodes(values.size), values, values.size - 1, domain=self._range)

    def refine(self, most: int, tolerance: float = TOLERANCE) -> bool:
        """Puts nodes between the nodes until the last coefficients are negligible. False if that passes
        ``most``.
        """
        # Values in the millions cannot be known to 1e-8.
        tolerance = max(tolerance, 1e-14 * float(np.abs(self._values).max()))
        while np.abs(self.polynomial.coef[-2:]).max() > tolerance:
            values = np.empty(2 * self._values.size - 1)
            if values.size > most:
                return False
            values[::2], values[1::2] = self._values, self._function(np.exp(self._nodes(values.size)[1::2]))
            self._fit(values)
        return True

    def _roots(self, polynomial: Chebyshev) -> Floats:
        roots = np.asarray(polynomial.trim(1e-14).roots(), complex)
        real: Floats = roots.real[np.abs(roots.imag) < 1e-9]
        return real[(real >= self._range[0]) & (real <= self._range[1])]

    def summit(self, drop: float) -> tuple[float, tuple[float, float]]:
        """The maximum, and the nearest points that lie ``drop`` below it; infinite where none is in range."""
        candidates = np.append(self._roots(self.polynomial.deriv()), self._range)
        best = float(candidates[np.argmax(self.polynomial(candidates))])
        ends = self._roots(self.polynomial - (self.polynomial(best) - drop))
        return best, (
            float(ends[ends < best].max(initial=-math.inf)),
            float(ends[ends > best].min(initial=math.inf)),
        )


def curve(function: Function, thetas: Floats) -> Floats:
    """The function at increasing θ, by interpolation where that takes fewer values."""
    if thetas.size > USUAL_NODES and thetas[-1] > 1.000001 * thetas[0]:
        logs = np.log(thetas)
        interpolant = Interpolant(function, logs[0], logs[-1])
        if interpolant.refine(min(thetas.size, MAX_NODES)):
            return np.asarray(interpolant.polynomial(logs), float)
    return function(thetas)
