"""The population's history, which the engines and the simulator share.

Units are those of ``ms``: sizes are relative to the N in θ = 4Nμ, and times are in 4N generations ago.
"""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.checks import positive_number
from coalescent.errors import InputError

MAX_GROWTH = 1e10


@dataclass(frozen=True)
class ConstantSize:
    """One population that has always had its present size."""


@dataclass(frozen=True)
class ExponentialGrowth:
    """One population whose size was exp(−rate · t) at time t, as for ``ms -G``."""

    rate: float

    def __post_init__(self) -> None:
        vars(self).update(rate=checked_growth(self.rate))


@dataclass(frozen=True, init=False)
class Skyline:
    """One population that had ``sizes[i]`` from ``times[i]`` back to the next time, or for ever.

    The first time is 0, the present.
    """

    times: tuple[float, ...]
    sizes: tuple[float, ...]

    def __init__(self, times: ArrayLike, sizes: ArrayLike) -> None:
        starts, levels = _numbers("the times", times), _sizes(sizes)
        if len(starts) != len(levels):
            raise InputError(f"a skyline needs a size for each time, not {len(levels)} for {len(starts)}")
        if starts[0] != 0 or any(later <= earlier for earlier, later in pairwise(starts)):
            raise InputError("a skyline's times must start at 0, the present, and increase")
        vars(self).update(times=starts, sizes=levels)


@dataclass(frozen=True, init=False)
class Populations:
    """Populations of constant ``sizes`` that exchange migrants.

    ``migration[i][j]`` is 4N times the share of population i that came from j each generation, as for
    ``ms -ma``. The diagonal is ignored. ``names`` are the populations' labels, if they have any.
    """

    sizes: tuple[float, ...]
    migration: tuple[tuple[float, ...], ...]
    names: tuple[str, ...] | None

    def __init__(self, sizes: ArrayLike, migration: ArrayLike, names: Sequence[str] | None = None) -> None:
        levels = _sizes(sizes)
        count = len(levels)
        try:
            matrix = np.array(migration, float).reshape(count, count)
        except (TypeError, ValueError):
            raise InputError(f"{count} populations need a {count} by {count} matrix of migration") from None
        np.fill_diagonal(matrix, 0)
        rates = tuple(_numbers("the rates of migration", row) for row in matrix)
        if names is not None and len(set(names)) != count:
            raise InputError(f"{count} populations need {count} different names")
        labels = None if names is None else tuple(map(str, names))
        vars(self).update(sizes=levels, migration=rates, names=labels)


Demography = ConstantSize | ExponentialGrowth | Skyline | Populations


def checked_growth(growth: float) -> float:
    if isinstance(growth, numbers.Real) and growth < 0:
        raise InputError(
            f"growth cannot be negative ({growth:g}): in a population that was ever larger, lineages may "
            "never meet"
        )
    if isinstance(growth, numbers.Real) and growth == 0:
        return 0.0
    return positive_number("growth", growth, below=MAX_GROWTH)


def growing_at(rate: float) -> ConstantSize | ExponentialGrowth:
    """The history for which ``growth=rate`` is short."""
    return ExponentialGrowth(rate) if checked_growth(rate) else ConstantSize()


def _numbers(name: str, given: ArrayLike) -> tuple[float, ...]:
    try:
        values = np.array(given, float)
    except (TypeError, ValueError):
        values = np.zeros(0)
    if values.ndim != 1 or not values.size or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"{name} must be a list of finite numbers, none of them negative")
    return tuple(values.tolist())


def _sizes(given: ArrayLike) -> tuple[float, ...]:
    return tuple(positive_number("a population's size", size) for size in _numbers("the sizes", given))
