"""The population's size through time from the spectrum: a smoothed history of many epochs, and its band.

Time is counted in mutations of the locus to which θ refers, so two lineages meet at the rate 2 / θ(t).
"""

import math
from dataclasses import dataclass

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent.engines.spectrum.composite import Composite
from coalescent.engines.spectrum.counts import EDGES
from coalescent.engines.spectrum.expected import piecewise_waits
from coalescent.engines.spectrum.intervals import residuals
from coalescent.engines.spectrum.replicates import (
    COUNT_PRIOR,
    REPLICATES,
    SEED,
    SHAPE_PRIOR,
    averaged,
    excess,
    genealogies,
)
from coalescent.errors import InputError
from coalescent.models.demography import ConstantSize, Skyline

CURVES = 400
EPOCH_RATIO, MAX_EPOCHS = 1.5, 24
# While time grows by a factor of e, ln θ wanders by one of these sd, each with this prior chance.
ROUGHNESS, ROUGHNESS_PRIOR = np.array([0.3, 0.6, 1.0, 1.5]), np.array([0.15, 0.2, 0.45, 0.2])
# Classes are joined until each spans this ratio of frequencies, so that their covariance can be estimated.
GROUP_RATIO = 1.35
# From so many stretches on, their own differences stand in for simulated ones.
RESAMPLED_STRETCHES = 30
# A few mutations do not keep a size from 0 or infinity, so ln θ stays this near to Watterson's estimate.
REACH = 12.0
# A replicate's history that still moves by this much in ln θ has not settled.
SETTLED, MAX_STEPS = 0.01, 60


@dataclass(frozen=True, eq=False)
class SizeHistory:
    """A size for each epoch, per mutation of the locus.

    Attributes
    ----------
    starts, end
        When each epoch begins, from 0 back; and the time beyond which the data say next to nothing.
    theta, replicates
        The fitted θ in each epoch, and rows of others whose quantiles give the band.
    p_value
        Of the test against constant size.
    genealogies
        How many independent ones the data are worth.
    """

    starts: Floats
    end: float
    theta: Floats
    replicates: Floats
    p_value: float
    genealogies: float


def estimate_history(composite: Composite, threads: int) -> SizeHistory:
    """Fits the roots of the counts by generalised least squares, with a penalty on changes of ln θ.

    A replicate refits counts that were moved by a simulated or resampled error, towards changes that were
    drawn from the penalty's own law. So the band widens where the data stop holding it, unlike a bootstrap's.
    The penalty's strength is drawn too, by how well each accounts for the data.
    """
    if composite.counts.total == 0:
        raise InputError("data without variation say nothing about the population's history")
    if len(composite.observed) < 2:
        raise InputError("the spectrum of so few sequences has one class, which says nothing about history")
    rng, curve = np.random.default_rng(SEED), _Curve(composite)
    roots = _root(curve.groups @ composite.observed)
    logs = np.full((len(ROUGHNESS), len(curve.starts)), curve.log_watterson)
    best = logs[0]
    # The errors depend on the history, so each is estimated from the other in turn.
    for _ in range(3):
        errors, worth = _errors(composite, curve, np.exp(best), rng, threads)
        covariance = np.cov(errors.T)
        whitening = np.linalg.inv(
            np.linalg.cholesky(covariance + np.diag(0.05 * covariance.diagonal() + 0.05))
        )
        centred = np.tile(roots - errors.mean(axis=0), (len(logs), 1))
        logs, evidence = curve.fitted(centred, whitening, ROUGHNESS, np.zeros((len(logs), 1)), logs)
        chances = ROUGHNESS_PRIOR * np.exp(evidence - evidence.max())
        chances /= chances.sum()
        best = chances @ logs
    drawn = chances.cumsum().searchsorted((np.arange(CURVES) + 0.5) / CURVES)
    changes = rng.standard_normal((CURVES, len(curve.starts) - 1))
    replicates = curve.fitted(roots - errors[:CURVES], whitening, ROUGHNESS[drawn], changes, logs[drawn])[0]
    return SizeHistory(
        starts=curve.starts,
        end=_horizon(curve.starts, np.exp(np.median(replicates, axis=0)), worth),
        theta=np.exp(best),
        replicates=np.exp(replicates),
        p_value=_p_value(composite, rng, threads),
        genealogies=worth,
    )


class _Curve:
    """The epochs, and the grouped classes that their sizes are fitted to."""

    def __init__(self, composite: Composite) -> None:
        self._rates, self.starts = composite.rates, _starts(composite)
        self.log_watterson = math.log(composite.counts.total / composite.expected(ConstantSize()).sum())
        group = np.floor(np.log(EDGES[: len(composite.observed)]) / math.log(GROUP_RATIO))
        self.groups: Floats = (group == np.unique(group)[:, None]).astype(float)
        self._by_wait = composite.by_wait @ self.groups.T
        step_sd = math.sqrt(math.log(self.starts[2] / self.starts[1]))
        self._changes = np.diff(np.eye(len(self.starts)), axis=0) / step_sd

    def fitted(
        self, roots: Floats, whitening: Floats, roughness: Floats, changes: Floats, start: Floats
    ) -> tuple[Floats, Floats]:
        """The best ln θ for each row of ``roots``, ``roughness`` and standardised ``changes``, by damped
        Gauss–Newton steps; and Laplace's estimate of each row's log marginal likelihood.
        """

        def misfit(logs: Floats, rows: Integers) -> tuple[Floats, Floats]:
            waits, slopes = piecewise_waits(self._rates, self.starts, np.exp(logs))
            fitted = _root(waits @ self._by_wait)
            of_data = whitening @ (self._by_wait.T @ slopes / (2 * fitted[..., None]))
            of_changes = self._changes / roughness[rows, None, None]
            gaps = [
                (roots[rows] - fitted) @ whitening.T,
                changes[rows] - (of_changes @ logs[..., None])[..., 0],
            ]
            return np.hstack(gaps), np.concatenate([of_data, of_changes], axis=1)

        logs, rows, damping = start.copy(), np.arange(len(start)), np.ones(len(start))
        gaps, slopes = misfit(logs, rows)
        for _ in range(MAX_STEPS):
            turned = slopes[rows].swapaxes(1, 2)
            normal = turned @ slopes[rows] + damping[rows, None, None] * np.eye(logs.shape[1])
            step = np.linalg.solve(normal, turned @ gaps[rows, :, None])[..., 0]
            lengths = np.abs(step).max(axis=1)
            tried = logs[rows] + step / np.maximum(lengths, 1)[:, None]
            tried = tried.clip(self.log_watterson - REACH, self.log_watterson + REACH)
            new_gaps, new_slopes = misfit(tried, rows)
            gain = (gaps[rows] ** 2).sum(axis=1) - (new_gaps**2).sum(axis=1)
            for kept, new in ((logs, tried), (gaps, new_gaps), (slopes, new_slopes)):
                kept[rows[gain > 0]] = new[gain > 0]
            damping[rows] = np.maximum(damping[rows] * np.where(gain > 0, 0.3, 6.0), REACH**-2)
            rows = rows[(lengths > SETTLED) | (np.abs(gain) > SETTLED)]
            if not rows.size:
                break
        curvature = np.linalg.slogdet(slopes.swapaxes(1, 2) @ slopes + np.eye(logs.shape[1]) / REACH**2)[1]
        return logs, -((gaps**2).sum(axis=1) + curvature) / 2 - len(self._changes) * np.log(roughness)


def _root(counts: Floats) -> Floats:
    """Anscombe's transform, which gives Poisson counts of any size nearly one variance."""
    return np.sqrt(np.maximum(counts, 0) + 3 / 8)


def _starts(composite: Composite) -> Floats:
    """The epochs run from well within the tips' branches to well beyond the mean time of a pair."""
    counts, constant = composite.counts, composite.expected(ConstantSize())
    carriers = np.arange(1, counts.n)
    heterozygosity = composite.sorting @ (counts.n - carriers) / composite.sorting.dot(1 / carriers)
    pair_time = float(composite.observed @ heterozygosity / (constant @ heterozygosity)) / 2
    tip_time = max(composite.observed[0], 1) / constant[0] / counts.n
    first, last = min(tip_time / 2, pair_time / 4), 5 * pair_time
    epochs = min(math.ceil(math.log(last / first) / math.log(EPOCH_RATIO)), MAX_EPOCHS)
    return np.append(0.0, np.geomspace(first, last, epochs))


def _errors(
    composite: Composite, curve: _Curve, thetas: Floats, rng: np.random.Generator, threads: int
) -> tuple[Floats, float]:
    """Rows of errors in the roots of the grouped counts, and the genealogies that the data are worth."""
    scale, counts = float(np.median(thetas)), composite.counts
    history = Skyline(curve.starts / scale, thetas / scale)
    expected = scale * curve.groups @ composite.expected(history)
    drawn, worth = genealogies(composite, history, threads)
    shares, in_count, _ = residuals(composite, history, np.zeros_like(composite.observed))
    if 1 / (shares @ shares) >= RESAMPLED_STRETCHES:
        seen = counts.mutations @ curve.groups.T
        fitted = composite.expected_by_stretch(history) @ curve.groups.T
        gaps = seen - fitted * seen.sum(axis=0) / fitted.sum(axis=0)
        repeats = expected + rng.standard_normal((REPLICATES, len(gaps))) @ gaps
    else:
        repeats = rng.poisson(scale * averaged(drawn @ curve.groups.T, worth)).astype(float)
        totals = np.maximum(repeats.sum(axis=1), 1) / expected.sum()
        factors = excess(counts, in_count, shares, totals.var(), COUNT_PRIOR, 3)
        repeats *= (totals ** (factors - 1))[:, None]
    return _root(repeats) - _root(expected), worth


def _horizon(starts: Floats, thetas: Floats, genealogies: float) -> float:
    """When so few pairs of lineages are left, in all the genealogies, that they show nothing more."""
    hazards = np.append(0.0, np.cumsum(2 * np.diff(starts) / thetas[:-1]))
    return float(np.interp(math.log(6 * min(genealogies, 8)), hazards, starts))


def _p_value(composite: Composite, rng: np.random.Generator, threads: int) -> float:
    """Tests the slope and the bend of the spectrum against ln frequency, where any smooth change shows."""
    total, expected = composite.counts.total, composite.expected(ConstantSize())
    weights = np.sqrt(expected / expected.sum())[:, None]
    powers = np.log(EDGES[: len(expected), None]) ** np.arange(min(3, len(expected)))
    contrasts = (np.linalg.qr(weights * powers)[0] / weights)[:, 1:]
    drawn, worth = genealogies(composite, ConstantSize(), threads)
    means = averaged(drawn, worth)
    null = rng.multinomial(total, means / means.sum(axis=1, keepdims=True)) @ contrasts / total
    centre = null.mean(axis=0)
    # Contrasts that are independent under linkage can each be checked against the loci.
    turn = np.linalg.inv(np.linalg.cholesky(np.atleast_2d(np.cov(null.T)))).T
    contrasts, null = (contrasts - centre) @ turn, (null - centre) @ turn
    for place, contrast in enumerate(contrasts.T):
        shares, _, in_score = residuals(composite, ConstantSize(), contrast)
        null[:, place] *= excess(composite.counts, in_score, shares, 1.0, SHAPE_PRIOR, 6 + place)
    # The contrasts are skewed, so they are joined by their ranks, with the data as one more row.
    rows = np.vstack([composite.observed @ contrasts / total, null]).round(9)
    surprise = np.zeros(len(rows))
    for column, ordered in zip(rows.T, np.sort(rows.T), strict=True):
        below, above = ordered.searchsorted(column, "right"), len(rows) - ordered.searchsorted(column)
        surprise -= np.log(np.minimum(below, above))
    return float(np.mean(surprise >= surprise[0]))
