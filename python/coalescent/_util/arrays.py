"""Small helpers for the arrays of the data classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Alleles = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# Whole numbers, or fractions of the locus.
Positions = NDArray[np.int64 | np.float64]


def freeze(*values: Any) -> None:
    """Makes the arrays among ``values`` read-only, since cached results could not follow a change."""
    for value in values:
        if isinstance(value, np.ndarray):
            value.flags.writeable = False


def totals(groups: Integers, counts: Integers, size: int) -> Integers:
    """The sum of the counts in each of ``size`` groups."""
    return np.bincount(groups, counts, size).astype(np.int64)
