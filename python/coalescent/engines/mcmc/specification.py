"""What the chain assumes before it sees the data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent.errors import InputError
from coalescent.models.demography import ConstantSize, ExponentialGrowth, Skyline
from coalescent.models.grids import MAX_THETA, MIN_THETA

TABLE_POINTS = 4001
# A table ends where the density has fallen by this many log units.
TABLE_DEPTH = 600


@dataclass(frozen=True)
class LogPrior:
    """The prior of a logarithm, as log densities at even steps from ``low`` to ``high``. It is a fixed value
    if those are equal.
    """

    low: float
    high: float
    log_densities: tuple[float, ...] = (0.0, 0.0)

    @classmethod
    def fixed(cls, value: float) -> Self:
        return cls(math.log(value), math.log(value))

    @classmethod
    def flat(cls, least: float, greatest: float) -> Self:
        """The 1/x prior between two values."""
        return cls(math.log(least), math.log(greatest))

    @classmethod
    def tabulated(cls, log_density: Callable[[Floats], ArrayLike], low: float, high: float) -> Self:
        """From the log density of the logarithm, which is followed from ``low`` to ``high``."""
        for _ in range(4):
            logs = np.linspace(low, high, TABLE_POINTS)
            with np.errstate(all="ignore"):
                values = np.nan_to_num(log_density(logs), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
            floor = values.max() - TABLE_DEPTH
            kept = np.flatnonzero(values > floor)
            if not kept.size:
                raise InputError(f"the prior has no mass between {math.exp(low):g} and {math.exp(high):g}")
            low, high = logs[max(kept[0] - 1, 0)], logs[min(kept[-1] + 1, TABLE_POINTS - 1)]
        return cls(float(logs[0]), float(logs[-1]), tuple(np.maximum(values, floor).tolist()))

    @property
    def is_fixed(self) -> bool:
        return self.low == self.high

    def log_density(self, logs: ArrayLike) -> Floats:
        points = np.linspace(self.low, self.high, len(self.log_densities))
        return np.asarray(np.interp(np.asarray(logs, float), points, self.log_densities, -np.inf, -np.inf))


@dataclass(frozen=True)
class FittedGrowth:
    """Exponential growth at an unknown rate, as for ``ms -G``. The ``prior`` is that of ln(1 + growth)."""

    prior: LogPrior = LogPrior(0.0, math.log1p(1e6))


@dataclass(frozen=True)
class FittedSkyline:
    """A size of its own for each of some ``cells`` of time, which widen with age.

    The log size is a random walk over the cells. Its standard deviation, over a stretch in which age grows by
    the factor e, has an exponential prior with the mean ``change``. It also makes about so many ``jumps`` in
    all, whose standard deviation is ``jump_sd``. A short run at constant size places the cells, unless their
    ``starts`` are given, in the unit of ``Draws.skyline_times``.
    """

    cells: int = 32
    change: float = 0.3
    jumps: float = 1.0
    jump_sd: float = 2.0
    starts: tuple[float, ...] | None = None


History = ConstantSize | ExponentialGrowth | Skyline | FittedGrowth | FittedSkyline


@dataclass(frozen=True)
class Specification:
    """A number is a fixed value, and None the default prior.

    Attributes
    ----------
    theta
        Of a locus of relative rate 1. The default prior is 1/θ or, without variation, 1/√θ.
    clock
        For dated sequences: substitutions per site of the first locus, in the unit of their ages. The default
        prior is 1/rate, over all that could matter for those ages.
    kappa, alpha
        Each locus has its own. By default ln κ is normal with mean 2 and standard deviation 1.25, and α is
        exponential with mean 0.5, from 0.01 up, or from 5 over the shortest locus's sites if that is more.
    """

    demography: History = field(default_factory=ConstantSize)
    theta: float | LogPrior | None = None
    clock: float | LogPrior | None = None
    kappa: float | LogPrior | None = None
    alpha: float | LogPrior | None = None

    def theta_prior(self, has_variation: bool) -> LogPrior:
        low, high = math.log(MIN_THETA), math.log(MAX_THETA)
        power = 0.0 if has_variation else 0.5
        return _given(self.theta) or LogPrior(low, high, (power * low, power * high))

    def clock_prior(self, oldest_age: float) -> LogPrior:
        return _given(self.clock) or LogPrior.flat(1e-9 / oldest_age, 2 / oldest_age)

    def kappa_prior(self) -> LogPrior:
        return _given(self.kappa) or LogPrior.tabulated(lambda log: -0.5 * ((log - 2) / 1.25) ** 2, -3, 9)

    def alpha_prior(self, sites: int) -> LogPrior:
        """Once a few fast sites are saturated, the likelihood of θ falls only as the power −α × sites."""
        least = math.log(max(0.01, 5 / sites))
        return _given(self.alpha) or LogPrior.tabulated(lambda log: log - 2 * np.exp(log), least, 4)


def _given(value: float | LogPrior | None) -> LogPrior | None:
    return value if value is None or isinstance(value, LogPrior) else LogPrior.fixed(value)
