"""The likelihood of θ, up to a constant, from the draws' conditional densities."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent.engines.mcmc.draws import Draws
from coalescent.engines.mcmc.specification import FittedGrowth, FittedSkyline
from coalescent.models.demography import ConstantSize

# Monte Carlo errors come from leaving out one batch of draws at a time.
BATCHES_A_CHAIN = 4
# A longer batch gives every other row, which halves the work and loses little.
ROWS_A_BATCH = 500
INTEGRAL_POINTS = 300


def batched(values: Floats) -> Floats:
    """From a row for each chain to a row for each batch."""
    length = max(values.shape[1] // BATCHES_A_CHAIN, 1)
    return values[:, -length * BATCHES_A_CHAIN :].reshape(-1, length)


def jackknife_error(left_out: ArrayLike) -> Floats:
    """From the estimates that leave out each batch in turn, along the first axis."""
    values = np.asarray(left_out, float)
    error: Floats = values.std(axis=0) * math.sqrt(len(values) - 1)
    return error


def peak(points: Floats, values: Floats) -> float:
    """Where a curve on an even grid is highest, by the parabola through its three best points."""
    best = int(values.argmax())
    if best in (0, len(points) - 1):
        return float(points[best])
    left, middle, right = values[best - 1 : best + 2]
    return float(points[best] + (points[1] - points[0]) * (left - right) / (2 * (left - 2 * middle + right)))


def crossings(points: Floats, values: Floats, level: float) -> tuple[float, float]:
    """The outermost places at which a curve falls to a level, or the grid's ends where it does not."""
    above = np.flatnonzero(values >= level)
    pairs = [max(above[0] - 1, 0), above[0]], [min(above[-1] + 1, len(points) - 1), above[-1]]
    low, high = (float(np.interp(level, values[pair], points[pair])) for pair in pairs)
    return low, high


@dataclass(frozen=True, eq=False)
class ThetaCurve:
    """The likelihood of θ with the genealogy, κ, α and any clock rate integrated out.

    Each draw adds exp(power × ln θ − rate × θ^sign), over that function's integral under the prior.
    """

    _powers: Floats = field(repr=False)
    _rates: Floats = field(repr=False)
    _log_integrals: Floats = field(repr=False)
    _sign: int
    _range: tuple[float, float]

    def _left_out(self, logs: Floats) -> Floats:
        """The log-likelihood without each batch in turn, and then with them all."""
        terms = zip(self._powers, self._rates, self._log_integrals, strict=True)
        batches = np.array(
            [
                _log_mean_exp(_conditionals(powers, rates, self._sign, logs) - integrals[:, None])
                for powers, rates, integrals in terms
            ]
        )
        others = [_log_mean_exp(np.delete(batches, batch, axis=0)) for batch in range(len(batches))]
        return np.array([*others, _log_mean_exp(batches)])

    @cached_property
    def _grid(self) -> tuple[Floats, Floats]:
        logs = np.linspace(*self._range, 161)
        return logs, self._left_out(logs)

    @cached_property
    def _tops(self) -> Floats:
        return self._left_out(np.log([self.theta]))

    @property
    def theta(self) -> float:
        """The maximum. Without variation it is 0, and this is merely the least θ that was drawn."""
        logs, curves = self._grid
        return math.exp(peak(logs, curves[-1]))

    @property
    def theta_error(self) -> float:
        """The Monte Carlo standard error of ``theta``."""
        logs, curves = self._grid
        return self.theta * float(jackknife_error([peak(logs, curve) for curve in curves[:-1]]))

    @property
    def log_peak_density(self) -> tuple[float, float]:
        """Of ln θ under the prior 1/θ, with its Monte Carlo standard error."""
        return float(self._tops[-1, 0]), float(jackknife_error(self._tops[:-1, 0]))

    def __call__(self, thetas: ArrayLike) -> tuple[Floats, Floats]:
        """The log-likelihood, which is 0 at the maximum, and its Monte Carlo standard error. Far beyond the θ
        that were drawn, both are too low.
        """
        curves = self._left_out(np.log(np.atleast_1d(np.asarray(thetas, float)))) - self._tops
        return curves[-1], jackknife_error(curves[:-1])

    def interval(self, drop: float) -> tuple[float, float]:
        """The θ at which the log-likelihood has fallen by ``drop``."""
        logs, curves = self._grid
        low, high = crossings(logs, curves[-1], self._tops[-1, 0] - drop)
        return math.exp(low), math.exp(high)


def _conditionals(powers: Floats, rates: Floats, sign: int, logs: Floats) -> Floats:
    """A row for each draw, of its conditional log-likelihood at these ln θ."""
    return np.outer(powers, logs) - np.outer(rates, np.exp(sign * logs))


def _log_mean_exp(terms: Floats) -> Floats:
    top = terms.max(axis=0)
    means: Floats = top + np.log(np.exp(terms - top).mean(axis=0))
    return means


def theta_curve(draws: Draws) -> ThetaCurve:
    """From a run under any prior of θ, in which the shape of the history is known."""
    prior = draws.theta_prior
    if prior.is_fixed or isinstance(draws.demography, FittedGrowth | FittedSkyline):
        raise ValueError("the curve of θ needs θ to be the only unknown in the history")

    def thinned(values: Floats) -> Floats:
        batches = batched(values)
        return batches[:, :: 1 if batches.shape[1] <= ROWS_A_BATCH else 2]

    thetas, mutations = thinned(draws.trace["theta"]), thinned(draws.trace["mutations"])
    mergers = sum(each.children.shape[1] for each in draws.genealogies)
    logs = np.log(draws.trace["theta"])
    # Of the conditional densities the wider has less noise: the one that fewer events inform.
    if isinstance(draws.demography, ConstantSize) and (draws.is_dated or mergers < mutations.mean()):
        sign, powers, rates = -1, np.full_like(thetas, -mergers), 2 * thinned(draws.pair_times)
    elif not draws.is_dated:
        sign, powers, rates = 1, mutations, thinned(draws.expected_mutations) / thetas
    else:
        # With dates and a changing size there is none in closed form, so each draw is merely smoothed a
        # little.
        shape = 50 / logs.var()
        sign, powers, rates = 1, np.full_like(thetas, shape), shape / thetas
    reach = (float(logs.min() - logs.std() / 2), float(logs.max() + logs.std() / 2))
    # No conditional density reaches much further than the draws do.
    low, high = max(reach[0] - 2 * logs.std(), prior.low), min(reach[1] + 2 * logs.std(), prior.high)
    points = low + (high - low) * (np.arange(INTEGRAL_POINTS) + 0.5) / INTEGRAL_POINTS
    log_weights = prior.log_density(points) + math.log(high - low)
    integrals = [
        _log_mean_exp(_conditionals(*batch, sign, points).T + log_weights[:, None])
        for batch in zip(powers, rates, strict=True)
    ]
    return ThetaCurve(powers, rates, np.array(integrals), sign, reach)
