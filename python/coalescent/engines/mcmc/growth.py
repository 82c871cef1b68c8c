"""The likelihood of θ and growth together, up to a constant, and its ratio to that of a constant size.

Under a prior that is flat in ln θ and ln(1 + growth), the likelihood is the density of the draws. Given the
tree the two are known too well for conditional densities to smooth much, so a log-spline is fitted to the
draws instead.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent.engines.mcmc.diagnostics import effective_size
from coalescent.engines.mcmc.draws import Draws, Genealogies
from coalescent.engines.mcmc.likelihood import batched, crossings, jackknife_error, peak, theta_curve
from coalescent.engines.mcmc.locus import Locus
from coalescent.engines.mcmc.run import run_chains
from coalescent.engines.mcmc.specification import FittedGrowth, LogPrior, Specification
from coalescent.models.demography import growing_at

GROWTH_BINS, SCORE_BINS = 120, 30
# With a larger error than this, the draws near constant size are too few to give the ratio.
MOST_DIRECT_ERROR = 0.2
RUNGS, DRAWS_A_RUNG = 5, 1200


@dataclass(frozen=True, eq=False)
class _Frame:
    """Coordinates in which the draws are nearly independent: x is ln(1 + growth), and a score is the distance
    of ln θ from its mean at that x, in standard deviations.
    """

    edges: Floats
    knots: Floats
    trend: Floats
    spread: float
    scores: tuple[float, float]

    def splines(self, x: Floats) -> Floats:
        return _splines(x, self.edges, self.knots)

    def log_theta(self, x: Floats, scores: Floats) -> Floats:
        return self.splines(x) @ self.trend + self.spread * scores

    def terms(self, x: Floats, scores: Floats) -> Floats:
        x, scores = np.broadcast_arrays(x, scores)
        splines, scores = self.splines(x), scores[..., None]
        smooth = splines[..., :4]
        return np.concatenate(
            [splines, smooth * scores, smooth * scores**2, smooth[..., :2] * scores**3, scores**4], -1
        )


def _splines(x: Floats, edges: Floats, knots: Floats) -> Floats:
    """A basis of the cubic splines with these knots. The first four are the powers of x."""
    half = (edges[-1] - edges[0]) / 2
    powers = ((x[..., None] - edges[0]) / half - 1) ** np.arange(4)
    return np.concatenate([powers, np.maximum((knots - x[..., None]) / half, 0) ** 3], -1)


def _fit_counts(terms: Floats, counts: Floats, coefficients: Floats) -> Floats:
    """Poisson regression, by Newton's steps that are halved until they gain."""

    def fit(values: Floats) -> float:
        logs = np.minimum(terms @ values, 100)
        return float(counts @ logs - np.exp(logs).sum())

    for _ in range(100):
        means, before = np.exp(terms @ coefficients), fit(coefficients)
        step = np.linalg.lstsq(terms.T @ (terms * means[:, None]), terms.T @ (counts - means), rcond=1e-13)[0]
        while fit(coefficients + step) < before - 1e-6:
            step /= 2
        coefficients = coefficients + step
        if fit(coefficients) < before + 0.01:
            break
    return coefficients


@dataclass(frozen=True, eq=False)
class GrowthSurface:
    """The likelihood where the chains went. Each ``_error`` is a Monte Carlo standard error."""

    _frame: _Frame = field(repr=False)
    _prior: LogPrior = field(repr=False)
    # A column for the fit without each batch in turn, and then one for the fit to all.
    _coefficients: Floats = field(repr=False)

    def _left_out(self, x: Floats, scores: Floats) -> Floats:
        values = self._frame.terms(x, scores) @ self._coefficients - self._prior.log_density(x)[..., None]
        return np.moveaxis(values, -1, 0)

    @cached_property
    def _grid(self) -> tuple[Floats, Floats]:
        scores = np.linspace(*self._frame.scores, 101)
        return scores, self._left_out(self._frame.edges[:, None], scores)

    @cached_property
    def _maxima(self) -> Floats:
        """For each fit: x, ln θ and the value at its maximum."""
        (scores, surfaces), rows = self._grid, []
        for surface in surfaces:
            x = peak(self._frame.edges, surface.max(axis=1))
            score = peak(scores, surface[surface.max(axis=1).argmax()])
            rows.append([x, self._frame.log_theta(np.array(x), np.array(score)), surface.max()])
        return np.array(rows)

    @property
    def growth(self) -> float:
        return math.expm1(self._maxima[-1, 0])

    @property
    def theta(self) -> float:
        return math.exp(self._maxima[-1, 1])

    @property
    def growth_error(self) -> float:
        return (1 + self.growth) * float(jackknife_error(self._maxima[:-1, 0]))

    @property
    def theta_error(self) -> float:
        return self.theta * float(jackknife_error(self._maxima[:-1, 1]))

    def __call__(self, thetas: ArrayLike, growths: ArrayLike) -> Floats:
        """The log-likelihood, which is 0 at the maximum, and minus infinity where no chain went."""
        frame, x = self._frame, np.log1p(np.asarray(growths, float))
        scores = (np.log(np.asarray(thetas, float)) - frame.log_theta(x, np.zeros(()))) / frame.spread
        inside = (
            (frame.edges[0] <= x)
            & (x <= frame.edges[-1])
            & (frame.scores[0] <= scores)
            & (scores <= frame.scores[1])
        )
        return np.where(inside, self._left_out(x, scores)[-1] - self._maxima[-1, 2], -np.inf)

    def profile(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Growth rates, and at each the best θ, the log-likelihood there, and its Monte Carlo error."""
        (scores, surfaces), x = self._grid, self._frame.edges
        profiles = surfaces.max(axis=2) - self._maxima[:, 2:]
        best = self._frame.log_theta(x, np.array([peak(scores, row) for row in surfaces[-1]]))
        return np.expm1(x), np.exp(best), profiles[-1], jackknife_error(profiles[:-1])

    def growth_interval(self, drop: float) -> tuple[float, float]:
        """Where the profile has fallen by ``drop``. The upper end is infinite if it never does."""
        x = self._frame.edges
        low, high = crossings(x, self._grid[1][-1].max(axis=1), self._maxima[-1, 2] - drop)
        return math.expm1(low), math.inf if high == self._prior.high else math.expm1(high)

    def theta_interval(self, drop: float) -> tuple[float, float]:
        """The same for θ, with growth at its best."""
        (scores, surfaces), level = self._grid, self._maxima[-1, 2] - drop
        reached = surfaces[-1].max(axis=1) >= level
        ends = np.array([crossings(scores, row, level) for row in surfaces[-1, reached]])
        logs = self._frame.log_theta(self._frame.edges[reached, None], ends)
        is_unbounded = math.isinf(self.growth_interval(drop)[1]) and logs[-1, 1] == logs.max()
        return math.exp(logs.min()), math.inf if is_unbounded else math.exp(logs.max())

    def log_peak_over_slice(self, growth: float) -> tuple[float, float]:
        """The log of the highest likelihood over its integral in ln θ at this growth, with its error."""
        scores = self._grid[0]
        slices = np.exp(self._left_out(np.log1p([growth]), scores) - self._maxima[:, 2:])
        logs = -np.log(slices.sum(axis=1) * (scores[1] - scores[0]) * self._frame.spread)
        return float(logs[-1]), float(jackknife_error(logs[:-1]))


def growth_surface(draws: Draws) -> GrowthSurface:
    """From a run with ``FittedGrowth`` and the prior 1/θ. An effective sample size of 1,500 serves well."""
    if not isinstance(draws.demography, FittedGrowth) or np.ptp(draws.theta_prior.log_densities):
        raise ValueError("the surface needs a run with fitted growth, under the prior 1/θ")
    prior, x, logs = (
        draws.demography.prior,
        batched(np.log1p(draws.trace["growth"])),
        batched(np.log(draws.trace["theta"])),
    )
    # The range takes in an end of the prior that the draws come near.
    margin = np.ptp(x) / 50
    low = prior.low if x.min() - margin < prior.low else x.min()
    high = prior.high if x.max() + margin > prior.high else x.max()
    edges = np.linspace(low, high, GROWTH_BINS + 1)
    knots = (np.quantile(x, [0.2, 0.5, 0.8]) + low + (high - low) * np.array([0.2, 0.45, 0.7])) / 2
    splines = _splines(x.ravel(), edges, knots)
    trend = np.linalg.lstsq(splines, logs.ravel())[0].astype(float)
    residuals = logs - (splines @ trend).reshape(logs.shape)
    scores = residuals / residuals.std()
    frame = _Frame(edges, knots, trend, float(residuals.std()), (float(scores.min()), float(scores.max())))
    score_edges = np.linspace(*frame.scores, SCORE_BINS + 1)
    counts = np.array(
        [np.histogram2d(*batch, [edges, score_edges])[0].ravel() for batch in zip(x, scores, strict=True)]
    )
    middles = (edges[1:, None] + edges[:-1, None]) / 2, (score_edges[1:] + score_edges[:-1]) / 2
    terms, total = frame.terms(*middles).reshape(counts.shape[1], -1), counts.sum(axis=0)
    whole = _fit_counts(terms, total, np.linalg.lstsq(terms, np.log(total + 0.5))[0])
    fits = [_fit_counts(terms, (total - batch) * len(counts) / (len(counts) - 1), whole) for batch in counts]
    return GrowthSurface(frame, prior, np.column_stack([*fits, whole]))


def growth_ratio(
    surface: GrowthSurface,
    loci: Sequence[Locus],
    *,
    clock: float | LogPrior | None = None,
    seed: int,
    threads: int,
) -> tuple[float, float]:
    """The log of the highest likelihood over the highest at constant size, with its Monte Carlo standard
    error.

    If the chains seldom came near constant size, short runs at fixed growth bridge the gap: at each, the mean
    slope of the trees' log density in growth is that of the likelihood integrated over ln θ.
    """
    growths, _, profile, errors = surface.profile()
    anchor = float(growths[np.flatnonzero(profile > -1)[0]])
    if anchor == 0 or (growths[0] == 0 and errors[0] < MOST_DIRECT_ERROR):
        return -float(profile[0]), float(errors[0])
    nodes, weights = np.polynomial.legendre.leggauss(RUNGS)
    nodes, weights = (nodes + 1) * math.log1p(anchor) / 2, weights * math.log1p(anchor) / 2
    seeds = np.random.SeedSequence(seed).generate_state(RUNGS + 1, np.uint64).tolist()

    def run(growth: float, seed: int) -> Draws:
        specification = Specification(growing_at(growth), clock=clock)
        return run_chains(loci, specification, seed=seed, threads=threads, draws=DRAWS_A_RUNG)

    slopes = np.array(
        [_mean_slope(run(math.expm1(x), seed)) for x, seed in zip(nodes, seeds[1:], strict=True)]
    )
    above, above_error = surface.log_peak_over_slice(anchor)
    below, below_error = theta_curve(run(0.0, seeds[0])).log_peak_density
    error = math.hypot(above_error, below_error, *(weights * slopes[:, 1]))
    return max(above + float(weights @ slopes[:, 0]) - below, 0.0), error


def _mean_slope(draws: Draws) -> tuple[float, float]:
    """In ln(1 + growth), with its error. The slope in ln θ has mean 0, and takes out most of the noise."""
    in_growth, in_theta = np.sum([_slopes(each) for each in draws.genealogies], axis=0)
    slopes = in_growth - np.polyfit(in_theta, in_growth, 1)[0] * in_theta
    return float(slopes.mean()), float(
        slopes.std() / math.sqrt(effective_size(slopes.reshape(len(draws.scales), -1)))
    )


def _slopes(genealogies: Genealogies) -> tuple[Floats, Floats]:
    """Of each tree's log density, in ln(1 + growth) and in ln θ."""
    growth, mergers = genealogies.growths[0], genealogies.children.shape[1]
    order = np.argsort(genealogies.times, axis=1, kind="stable")
    times, is_tip = np.take_along_axis(genealogies.times, order, axis=1), order <= mergers
    lineages = np.cumsum(np.where(is_tip, 1, -1), axis=1)
    # How many pairs fewer there are after each node, going back.
    falls = np.where(is_tip, 1 - lineages, lineages)
    hazard = (falls * 2 * np.expm1(growth * times) / growth).sum(axis=1)
    stretched = (falls * 2 * times * np.exp(growth * times)).sum(axis=1)
    ages = genealogies.times[:, mergers + 1 :].sum(axis=1)
    return (1 + growth) * (ages - (stretched - hazard) / growth), stretched - mergers - growth * ages
