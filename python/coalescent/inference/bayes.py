"""The posterior of θ, from the likelihood curve and a prior."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent._util.digits import significant
from coalescent._util.memory import DEFAULT_GB
from coalescent.engines import Engine, Settings, choose_engine, record
from coalescent.engines.importance.proposals import Method
from coalescent.engines.peak import Spline
from coalescent.errors import InputError
from coalescent.inference.correction import Corrected, Correction, corrected
from coalescent.models.grids import MAX_THETA, MIN_THETA
from coalescent.models.priors import describe
from coalescent.samples.data import Data, checked_data, num_mutations
from coalescent.samples.loci import Loci

# The posterior is followed until its density in ln θ has fallen by this many log units.
DEPTH = 9
NODES, FINE = 25, 2001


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
class Density:
    """The posterior of θ as the mass at each point of a fine, even grid in ln θ."""

    logs: Floats
    mass: Floats
    prior: str

    def quantiles(self, shares: list[float]) -> Floats:
        return np.exp(np.interp(shares, np.cumsum(self.mass) - self.mass / 2, self.logs))


def integrate(data: Data | Loci, engine: Engine, prior: Prior | None, blur: float) -> Density:
    """The default prior is 1/θ, which knows no scale. Without variation that has no posterior, and 1/√θ
    serves. The likelihood is flattened as by a further error of ``blur`` in ln θ.
    """
    guess, spread = engine.guess()
    power, name = (0.0, "1/θ") if num_mutations(data) else (0.5, "1/√θ")
    support = (
        (MIN_THETA, MAX_THETA)
        if prior is None
        else np.clip(checked_prior(prior, "the prior").support(), MIN_THETA, MAX_THETA)
    )
    bottom, top = map(math.log, support)
    if not bottom < top:
        raise InputError(f"the prior must have some of its mass between {MIN_THETA:g} and {MAX_THETA:g}")
    flattening = None
    centre = min(max(math.log(guess or 0.1), bottom), top)
    spread = math.hypot(spread, blur)
    low, high = max(centre - 5 * spread, bottom), min(centre + 5 * spread, top)
    for _ in range(60):
        nodes = np.linspace(low, high, max(NODES, int(4 * (high - low))))
        curve = Spline(nodes, engine.curve(np.exp(nodes)).log_likelihood)
        # Later passes may look only at a tail, where the curvature is not that of the peak.
        if flattening is None:
            flattening = 1 + blur**2 * curve.sharpness() if blur else 1.0
        inner = (low, high)
        # Three passes close in on a prior that is far narrower than the likelihood.
        for _ in range(3):
            edges = np.linspace(*inner, FINE + 1)
            logs = (edges[1:] + edges[:-1]) / 2
            weights = power * logs if prior is None else prior.logpdf(np.exp(logs)) + logs
            values = curve(logs) / flattening + weights
            alive = np.flatnonzero(values >= values.max() - 2 * DEPTH)
            inner = (edges[max(alive[0] - 1, 0)], edges[min(alive[-1] + 2, FINE)])
        floor = values.max() - DEPTH
        short = [
            edges[0] == low > bottom and not values[0] < floor,
            edges[-1] == high < top and not values[-1] < floor,
        ]
        if not any(short):
            if prior is None and high == top and values[-1] >= floor:
                break
            mass = np.exp(values - values.max())
            return Density(logs, mass / mass.sum(), name if prior is None else describe(prior))
        step = 0.6 * (high - low)
        low, high = max(edges[0] - step * short[0], bottom), min(edges[-1] + step * short[1], top)
    raise InputError("the posterior of θ has no bounds under this prior; give a proper one")


@dataclass(frozen=True, kw_only=True, eq=False)
class Posterior(Corrected):
    """The posterior of θ under ``prior``: its summaries, with an equal-tailed interval, and its
    density on a grid.
    """

    figures = ("mean", "median", "interval")

    mean: float
    median: float
    mode: float
    sd: float
    interval: tuple[float, float]
    level: float
    prior: str
    theta: Floats = field(repr=False)
    density: Floats = field(repr=False)

    def _answer(self) -> list[str]:
        low, high = map(significant, self.interval)
        return [
            f"θ = {significant(self.median)} per locus (posterior median), {100 * self.level:g}% interval "
            f"{low} to {high}",
            f"mean {significant(self.mean)}, mode {significant(self.mode)}, sd {significant(self.sd, 2)}; "
            f"prior {self.prior}",
            *self._beside(),
        ]


def posterior(
    sample: Data | Loci,
    prior: Prior | None = None,
    *,
    growth: float = 0.0,
    level: float = 0.95,
    correct: bool = True,
    method: Method = "auto",
    standard_error: float | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Posterior:
    """The posterior of θ. ``prior`` is a frozen ``scipy.stats`` distribution, by default the density 1/θ.

    The other options are those of `mle`.
    """
    level = positive_number("the level", level, below=1)
    settings = Settings.checked(
        method, None, None, standard_error, DEFAULT_GB, random_seed, num_threads, growth
    )
    analysis = partial(_posterior, prior=prior, level=level)
    return corrected(analysis, checked_data(sample, loci=True), settings, "θ", correct)


def _posterior(
    data: Data | Loci, settings: Settings, correction: Correction, *, prior: Prior | None, level: float
) -> Posterior:
    engine = choose_engine(data, settings, np.ones(2 * NODES))
    found = integrate(data, engine, prior, correction.theta_sd)
    theta = np.exp(found.logs)
    mean, density = float(found.mass @ theta), found.mass / theta / (found.logs[1] - found.logs[0])
    low, median, high = found.quantiles([(1 - level) / 2, 0.5, (1 + level) / 2]).tolist()
    return Posterior(
        mean=mean,
        median=median,
        mode=float(theta[density.argmax()]),
        sd=math.sqrt(found.mass @ (theta - mean) ** 2),
        interval=(low, high),
        level=level,
        prior=found.prior,
        theta=theta[::10],
        density=density[::10],
        **record(data, engine.work()),
    )
