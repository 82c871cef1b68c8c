"""The values of θ that a user asks for."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent.errors import InputError

MIN_THETA, MAX_THETA = 1e-9, 1e9
MAX_POINTS = 100_000


def checked_thetas(thetas: ArrayLike) -> Floats:
    try:
        points = np.array(thetas, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        raise InputError("the values of θ must be a list of numbers") from None
    if points.ndim != 1 or not 0 < points.size <= MAX_POINTS:
        raise InputError(f"the values of θ must be a flat list of 1 to {MAX_POINTS:,} numbers")
    outside = points[~((points >= MIN_THETA) & (points <= MAX_THETA))]
    if outside.size:
        raise InputError(
            f"θ must be a positive number from {MIN_THETA:g} to {MAX_THETA:g}, not {outside[0]:g}"
        )
    return points


def checked_theta(theta: float) -> float:
    return float(checked_thetas([positive_number("θ", theta)])[0])


def grid_points(grid: Sequence[float], from_zero: bool = False) -> Floats:
    """The points of (minimum, maximum, step), with both ends."""
    if np.shape(grid) != (3,):
        raise InputError(f"a grid is a minimum, a maximum and a step, not {grid!r}")
    low = 0.0 if from_zero and grid[0] == 0 else positive_number("the grid's minimum", grid[0])
    high, step = positive_number("the grid's maximum", grid[1]), positive_number("the grid's step", grid[2])
    if high < low:
        raise InputError(f"the grid's maximum, {high:g}, is below its minimum, {low:g}")
    if (high - low) / step >= MAX_POINTS:
        raise InputError(f"a grid may have {MAX_POINTS:,} points at most; take a longer step")
    inner = low + step * np.arange(np.ceil((high - low) / step - 1e-9))
    # Rounding turns 1.7000000000000002 back into the 1.7 that was meant.
    points = [*(float(f"{point:.13g}") for point in inner), high]
    return np.array(points) if from_zero else checked_thetas(points)
