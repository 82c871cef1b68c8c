"""Finds the maximum of a curve from narrow scans, each of which takes one set of draws for each locus."""

import math
from typing import Protocol

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.importance.curves import PEAK_POINTS, Estimates, read_peak
from coalescent.engines.peak import Peak, Spline
from coalescent.errors import UnreliableError

SCAN_POINTS = 15


class Scannable(Protocol):
    def curve(self, thetas: Floats, near: bool = False) -> Estimates: ...


def scan(engine: Scannable, guess: float, spread: float, drop: float) -> tuple[Peak, Floats, Estimates]:
    """The maximum and the interval within ``drop`` of it, from a guess and its rough sd in ln θ."""
    reach = spread * (math.sqrt(2 * drop) + 0.9)
    low, high = math.log(guess) - reach, math.log(guess) + reach
    for attempt in range(40):
        thetas = np.exp(np.linspace(low, high, SCAN_POINTS))
        estimates = engine.curve(thetas, near=True)
        curve = Spline(np.log(thetas), estimates.log_likelihood)
        best, (left, right), width = curve.argmax(), curve.crossings(drop), high - low
        # The draws were fitted to the middle, so the maximum should be near it, and fill a fair part of the
        # range.
        if right - left < width and (
            (abs(2 * best - low - high) < 0.35 * width and right - left > 0.3 * width) or attempt > 8
        ):
            return read_peak(thetas, estimates, drop), thetas, estimates
        sides = [side for side in (best - left, right - best) if math.isfinite(side)]
        reach = (
            1.5 * max(sides)
            if len(sides) == 2
            else max(1.5 * sides[0], 0.65 * width)
            if sides
            else 0.9 * width
        )
        if best in (low, high):
            best, reach = best + (best - (low + high) / 2) / 2, 0.6 * width
        low, high = best - reach, best + reach
    raise UnreliableError("the estimated curve is too noisy to show a maximum; draw more")


def peak_at_zero(engine: Scannable, drop: float) -> tuple[Peak, Floats, Estimates]:
    """Without variation the likelihood is 1 at θ = 0 and falls from there, so only an upper limit
    is sought.
    """

    def fall(theta: float) -> float:
        return -float(engine.curve(np.array([theta])).log_likelihood[0])

    # The fall is concave in θ, so this rises to the limit from below.
    limit = 0.01
    for _ in range(200):
        limit, earlier = limit * drop / max(fall(limit), drop / 10), limit
        if limit < 1.02 * earlier:
            break
    thetas = np.linspace(limit / 50, 2 * limit, PEAK_POINTS * 8)
    estimates = engine.curve(thetas)
    limit = float(Spline(-estimates.log_likelihood, thetas)(drop))
    return Peak(0.0, 0.0, (0.0, limit)), thetas, estimates
