"""A prior for θ, and the posterior that it makes of a likelihood curve."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.digits import significant
from coalescent._util.spline import Spline
from coalescent.engines.mcmc import LogPrior
from coalescent.engines.protocols import LikelihoodEngine
from coalescent.errors import InputError
from coalescent.models.grids import MAX_THETA, MIN_THETA
from coalescent.models.priors import describe

# The posterior is followed until its density in ln θ has fallen by this many log units.
DEPTH = 9
NODES, FINE = 25, 2001
# The data point beyond a bound if their own estimate lies this many sd past it: four fifths of the
# likelihood is then cut off.
BEYOND_SD = 0.85


class Prior(Protocol):
    """A frozen continuous distribution of ``scipy.stats``."""

    def logpdf(self, x: Any) -> Any: ...
    def ppf(self, q: Any) -> Any: ...
    def support(self) -> Any: ...


def checked_prior(prior: Any, what: str) -> Prior:
    if not all(hasattr(prior, name) for name in ("logpdf", "ppf", "support", "dist")):
        raise InputError(
            f"{what} must be a frozen continuous distribution of scipy.stats, such as stats.uniform(1, 9)"
        )
    if not prior.support()[1] > 0:
        raise InputError(f"{what} has no positive values; check its parameters")
    return prior  # type: ignore[no-any-return]


@dataclass(frozen=True)
class ThetaPrior:
    """The user's prior, or else 1/θ, which knows no scale.

    Data without variation have no posterior under 1/θ, so for them the default is 1/√θ.
    """

    given: Prior | None
    varies: bool

    def __post_init__(self) -> None:
        if self.given is not None:
            checked_prior(self.given, "the prior")
        if not self.log_bounds[0] < self.log_bounds[1]:
            raise InputError(f"the prior must have some of its mass between {MIN_THETA:g} and {MAX_THETA:g}")

    def __str__(self) -> str:
        if self.given is not None:
            return describe(self.given)
        return "1/θ" if self.varies else "1/√θ"

    @property
    def log_bounds(self) -> tuple[float, float]:
        support = (0, math.inf) if self.given is None else self.given.support()
        low, high = np.log(np.clip(support, MIN_THETA, MAX_THETA)).tolist()
        return low, high

    def table(self) -> LogPrior | None:
        """The prior as the Markov chain takes it, whose own default is the same as ours."""
        return None if self.given is None else LogPrior.tabulated(self.log_density, *self.log_bounds)

    def log_density(self, logs: Floats) -> Floats:
        """The log of the density of ln θ, up to a constant."""
        if self.given is not None:
            return np.asarray(self.given.logpdf(np.exp(logs)) + logs)
        return np.zeros_like(logs) if self.varies else 0.5 * logs


@dataclass(frozen=True)
class Density:
    """The posterior of θ as the mass at each point of a fine, even grid in ln θ."""

    logs: Floats
    mass: Floats
    doubts: tuple[str, ...]

    def quantiles(self, shares: list[float]) -> Floats:
        return np.exp(np.interp(shares, np.cumsum(self.mass) - self.mass / 2, self.logs))


def integrate(engine: LikelihoodEngine, prior: ThetaPrior) -> Density:
    """Widens the range of θ until it holds the posterior."""
    guess, spread = engine.guess()
    bottom, top = prior.log_bounds
    centre = min(max(math.log(guess or 0.1), bottom), top)
    low, high = max(centre - 5 * spread, bottom), min(centre + 5 * spread, top)
    for _ in range(60):
        nodes = np.linspace(low, high, max(NODES, int(4 * (high - low))))
        curve = Spline(nodes, engine.curve(np.exp(nodes)).log_likelihood)
        inner = (low, high)
        # Three passes close in on a prior that is far narrower than the likelihood.
        for _ in range(3):
            edges = np.linspace(*inner, FINE + 1)
            logs = (edges[1:] + edges[:-1]) / 2
            values = curve(logs) + prior.log_density(logs)
            alive = np.flatnonzero(values >= values.max() - 2 * DEPTH)
            inner = (edges[max(alive[0] - 1, 0)], edges[min(alive[-1] + 2, FINE)])
        floor = values.max() - DEPTH
        short_below = edges[0] == low > bottom and not values[0] < floor
        short_above = edges[-1] == high < top and not values[-1] < floor
        if not short_below and not short_above:
            if prior.given is None and high == top and values[-1] >= floor:
                break
            mass = np.exp(values - values.max())
            return Density(logs, mass / mass.sum(), _piling_up(prior, curve, logs, mass, spread))
        step = 0.6 * (high - low)
        low = max(edges[0] - step, bottom) if short_below else edges[0]
        high = min(edges[-1] + step, top) if short_above else edges[-1]
    raise InputError("the posterior of θ has no bounds under this prior; give a proper one")


def _piling_up(
    prior: ThetaPrior, curve: Spline, logs: Floats, mass: Floats, spread: float
) -> tuple[str, ...]:
    """The doubt, if the posterior lies against a bound of the prior past which the likelihood still rises."""
    centre = float(np.average(logs, weights=mass))
    sd = math.sqrt(np.average((logs - centre) ** 2, weights=mass))
    sides = zip(("lower", "upper"), prior.log_bounds, logs[[0, -1]], (-1, 1), strict=True)
    for side, bound, last, outward in sides:
        rise = float(curve(last) - curve(last - outward * sd / 10)) / (sd / 10)
        if abs(bound - centre) < 3 * sd and rise * spread > BEYOND_SD:
            return (
                f"The result is unreliable: the posterior of θ piles up against the prior's {side} bound, "
                f"{significant(math.exp(bound))}, and the data point beyond it. Give a wider --prior.",
            )
    return ()
