"""The chain's curve of θ beyond its draws, by integrating the slopes that further runs find there."""

import math
from collections.abc import Callable

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.mcmc import Draws, LogPrior

# In ln θ: the distance between runs, and the width of the normal prior that holds each one in its place.
STEP, WIDTH = 0.4, 0.25

Rerun = Callable[[LogPrior], Draws]


def follow_tail(rerun: Rerun, start: float, slope: float, logs: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood at these ln θ less that at ``start``, where it has this slope, and its error.

    They all lie on one side of ``start``.
    """
    side = math.copysign(1, logs[0] - start)
    places, slopes, errors = [start], [slope], [0.0]
    while (left := (side * (logs - places[-1])).max()) > 0:
        place, slope, error = _slope_near(rerun, places[-1] + side * min(STEP, left + WIDTH), slopes[-1])
        places.append(place)
        slopes.append(slope)
        errors.append(error)
    reached = side * (np.array(places) - start)
    fine = np.linspace(0, reached[-1], 4001)
    widths = np.diff(fine, prepend=0)
    rises = side * np.cumsum(np.interp(fine - widths / 2, reached, slopes) * widths)
    variances = np.cumsum((np.array(errors) * np.diff(reached, prepend=0)) ** 2)
    distances = side * (logs - start)
    return np.interp(distances, fine, rises), np.sqrt(np.interp(distances, reached, variances))


def _slope_near(rerun: Rerun, target: float, guess: float) -> tuple[float, float, float]:
    """A place near the target, the slope there, and its error.

    Over any posterior, the mean slopes of the log-likelihood and of the log prior cancel. This prior is
    tilted against the guess, so that a steep likelihood does not push the draws away from the target.
    """
    offsets = np.linspace(-1, 1, 401) * (STEP + 5 * WIDTH)
    densities = -guess * offsets - (offsets / WIDTH) ** 2 / 2
    draws = rerun(LogPrior(target + offsets[0], target + offsets[-1], tuple(densities.tolist())))
    logs = np.log(draws.trace["theta"])
    place, error = float(logs.mean()), float(logs.std()) / math.sqrt(max(draws.diagnoses["theta"].ess, 1))
    return place, guess + (place - target) / WIDTH**2, error / WIDTH**2
