"""The fewest changes that some columns need on a given genealogy."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coalescent._util.arrays import Alleles


def needs_change(cells: Alleles) -> NDArray[np.bool_]:
    """Whether each column varies: that is, whether no one base fits all its cells."""
    return np.asarray(np.bitwise_and.reduce(cells, axis=0) == 0)


def fewest_changes(tips: Alleles, children: ArrayLike) -> int:
    """Fitch's count. A cell has a bit for each base that it may be, and parents follow their children."""
    possible, changes = list(tips), 0
    for left, right in np.asarray(children).tolist():
        shared = possible[left] & possible[right]
        changes += int(np.count_nonzero(shared == 0))
        possible.append(np.where(shared == 0, possible[left] | possible[right], shared))
    return changes
