"""Finds the parameters for which the data point beyond a bound of the prior.

Two things must hold. The posterior has piled up at that end of the prior, which one that has learnt nothing
does not. And the observation is extreme even for simulations at the bound, which that of a true value just
inside it is not.
"""

import math

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.abc.fits.regression import Design
from coalescent.abc.models.prior import Support

# A posterior has piled up if it has this much of its weight in that outer share of the prior.
PILED, OUTER = 0.5, 0.25
# The share of the prior that stands for the bound, and how rare the observation must be there.
EDGE, RARE = 0.1, 0.025
LEAST_EDGE_ROWS = 20


def bounds_passed(
    support: Support, draws: Floats, weights: Floats, prior: Floats, statistics: Floats, target: Floats | None
) -> dict[str, float]:
    """Returns the bound that each such parameter has met. ``prior`` and ``statistics`` are simulated rows.

    ``target`` is None for an observation that is already known to be unlike every simulation.
    """
    passed, defined = {}, np.isfinite(statistics).all(axis=1)
    # Each parameter gets its share of the error, or a model with many would often be doubted.
    rare = RARE / max(len(support.bounds), 1)
    for column, name in enumerate(support.bounds):
        for bound, sign in zip(support.limits(name), (-1, 1), strict=True):
            # No size, rate or time lies below 0, so a prior that starts there cannot be widened.
            if math.isinf(bound) or (bound == 0 and sign < 0):
                continue
            # With its sign, the parameter rises towards the bound.
            values = sign * prior[defined, column]
            if len(values) < LEAST_EDGE_ROWS / EDGE:
                continue
            has_piled = weights @ (sign * draws[:, column] > np.quantile(values, 1 - OUTER)) >= PILED
            if has_piled and (target is None or _chance_at_bound(values, statistics[defined], target) < rare):
                passed[name] = bound
    return passed


def _chance_at_bound(values: Floats, statistics: Floats, target: Floats) -> float:
    """Returns how often simulations at the highest value look at least as high as the observation."""
    order = np.argsort(values, kind="stable")
    upper = order[len(order) // 2 :]
    ranks = np.linspace(-1, 0, len(upper))
    design = Design(statistics[upper], target, np.ones(len(upper)))
    if not design.used or not design.is_determined:
        return 1.0
    scores, observed = design.predict(ranks, ridge=True)
    # The outermost rows are a little inside the bound, so their scores are moved along their trend to it.
    edge = slice(-int(EDGE * len(values)), None)
    slope = np.polyfit(ranks[edge], scores[edge], 1)[0]
    return float(np.mean(scores[edge] - max(slope, 0) * ranks[edge] >= observed))
