"""Scales on which parameters are adjusted. Each is a function and its inverse, for a prior's bounds."""

import math
from collections.abc import Callable

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.errors import InputError

TRANSFORMS = ("auto", "none", "log", "logit", "tangent")
Map = Callable[[Floats], Floats]
# The least that a draw on a bound is moved inside.
EDGE = 1e-12


def transform_of(kind: str, name: str, low: float, high: float) -> tuple[Map, Map]:
    """Returns a transform and its inverse. ``auto`` is the one that cannot leave the bounds."""
    if kind == "auto" and math.isfinite(low) != math.isfinite(high):
        return _log(low, 1) if math.isfinite(low) else _log(high, -1)
    if kind == "none" or (kind == "auto" and math.isinf(low)):
        return np.asarray, np.asarray
    if kind == "log":
        if low < 0:
            raise InputError(f"{name} may be negative, and so has no log; use another transform")
        return _log(0, 1)
    if math.isinf(high - low):
        raise InputError(f"the {kind} transform needs a prior with two bounds, which that of {name} lacks")

    def forward(x: Floats) -> Floats:
        share = _off_the_edge((x - low) / (high - low))
        share = 1 - _off_the_edge(1 - share)
        return np.log(np.tan(np.pi / 2 * share) if kind == "tangent" else share / (1 - share))

    def back(y: Floats) -> Floats:
        share = np.arctan(_exp(y)) * 2 / np.pi if kind == "tangent" else 1 / (1 + _exp(-y))
        return np.clip(low + (high - low) * share, low, high)

    return forward, back


def _log(bound: float, sign: int) -> tuple[Map, Map]:
    return lambda x: np.log(_off_the_edge(sign * (x - bound))), lambda y: bound + sign * _exp(y)


def _off_the_edge(gaps: Floats) -> Floats:
    """A draw on a bound would be an infinite outlier, so it goes halfway to the nearest one inside."""
    inside = gaps[gaps > 0]
    return gaps if len(inside) == len(gaps) else np.maximum(gaps, max(inside.min(initial=1) / 2, EDGE))


def _exp(y: Floats) -> Floats:
    return np.exp(np.minimum(y, 300))
