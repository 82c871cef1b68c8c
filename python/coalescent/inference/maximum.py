"""The search for the θ of greatest likelihood, and for its likelihood-ratio interval."""

import math
from statistics import NormalDist

import numpy as np

from coalescent._util.spline import Spline
from coalescent.engines.protocols import LikelihoodEngine, Scan, Scanner
from coalescent.errors import UnreliableError

MAX_SCANS = 40
# After this many scans, any range that holds the interval will do.
CENTRING_SCANS = 9


def interval_drop(level: float) -> float:
    """How far the log-likelihood falls at the ends of an interval: half the χ² quantile, at one degree."""
    return NormalDist().inv_cdf((1 + level) / 2) ** 2 / 2


def maximise(scanner: Scanner) -> Scan:
    """Moves and resizes the range until a scan holds the maximum and both ends of its interval."""
    low, high = scanner.low, scanner.high
    for attempt in range(MAX_SCANS):
        scan, width = scanner.scan(low, high), high - low
        best, (left, right) = scan.best, scan.ends
        is_centred = abs(2 * best - low - high) < 0.35 * width and right - left > 0.3 * width
        if right - left < width and (is_centred or not scanner.best_in_middle or attempt >= CENTRING_SCANS):
            return scan
        sides = [side for side in (best - left, right - best) if math.isfinite(side)]
        if best in (low, high):
            best, reach = best + (best - (low + high) / 2) / 2, 0.6 * width
        elif len(sides) == 2:
            reach = 1.5 * max(sides)
        elif sides:
            reach = max(1.5 * sides[0], 0.65 * width)
        else:
            reach = 0.9 * width
        low, high = best - reach, best + reach
    raise UnreliableError("the estimated curve is too noisy to show a maximum; draw more")


def upper_limit(engine: LikelihoodEngine, drop: float) -> Scan:
    """Without variation the likelihood is 1 at θ = 0 and falls from there, so there is nothing to search."""
    # The fall is concave in θ, so this rises to the limit from below.
    limit = 0.01
    for _ in range(200):
        fall = -float(engine.curve(np.array([limit])).log_likelihood[0])
        limit, earlier = limit * drop / max(fall, drop / 10), limit
        if limit < 1.02 * earlier:
            break
    thetas = np.linspace(limit / 50, 2 * limit, 200)
    estimates = engine.curve(thetas)
    limit = float(Spline(-estimates.log_likelihood, thetas)(drop))
    return Scan(thetas, estimates, -math.inf, 0.0, (-math.inf, math.log(limit)))
