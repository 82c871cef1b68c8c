"""Estimates of θ and growth from the spectrum, with intervals and a test that allow for linkage.

Each replicate is asked for the θ and growth at which it would have looked like the data, in its number of
mutations and its score for growth. The quantiles of those answers are the interval. This inverts the test of
each value, so it holds for one genealogy, whose statistics are far from normal, as for thousands.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.progress import progress_bar
from coalescent.engines.spectrum.composite import MAX_PACE, Composite
from coalescent.engines.spectrum.expected import History
from coalescent.engines.spectrum.replicates import (
    COUNT_PRIOR,
    REPLICATES,
    SHAPE_PRIOR,
    averaged,
    degrees_of_freedom,
    excess,
    genealogies,
    normal_scores,
    skewed,
)
from coalescent.errors import InputError
from coalescent.models.demography import growing_at

# The paces at which genealogies are simulated. Between them a replicate is interpolated.
NODES = np.array([0, 0.5, 1.2, 2.2, 3.5, 5, 7, 10, MAX_PACE])
# The simulated slope of the count on the score weighs as much as so many degrees of freedom among loci.
SLOPE_WEIGHT = 30
# Further out than this share of the replicates, a tail is continued as a normal one.
TAIL = 0.005


@dataclass(frozen=True)
class ThetaEstimate:
    """``genealogies`` is how many independent ones the data are worth, by the linkage within loci.

    ``inflation`` is the estimate's variance over what it would be for unlinked sites and a known history.
    """

    theta: float
    interval: tuple[float, float]
    genealogies: float
    inflation: float


@dataclass(frozen=True)
class GrowthEstimate(ThetaEstimate):
    """``statistic`` is the square of the p-value's normal score. ``profile`` is scaled for linkage."""

    growth: float
    growth_interval: tuple[float, float]
    statistic: float
    p_value: float
    profile: tuple[Floats, Floats]


def estimate_theta(composite: Composite, history: History, level: float, threads: int) -> ThetaEstimate:
    """Under a known history the estimate is Watterson's: the mutations over those expected at θ = 1."""
    total, expected = composite.counts.total, float(composite.expected(history).sum())
    drawn, worth = genealogies(composite, history, threads)
    errors = np.log(averaged(drawn.sum(axis=1), worth) / expected) + _counting_errors(total)
    if total:
        shares, in_count, _ = residuals(composite, history, np.zeros_like(composite.observed))
        centre = errors.mean()
        errors = centre + (errors - centre) * excess(
            composite.counts, in_count, shares, errors.var(), COUNT_PRIOR, 3
        )
    low, high = _ends((total + 0.5) / expected * np.exp(-errors), level)
    theta = total / expected
    return ThetaEstimate(theta, (min(low, theta), max(high, theta)), worth, max(total * errors.var(), 1.0))


def estimate_growth(composite: Composite, level: float, threads: int) -> GrowthEstimate:
    total = composite.counts.total
    if total == 0:
        raise InputError("data without variation say nothing about growth")
    if len(composite.observed) < 2:
        raise InputError("the spectrum of so few sequences has one class, which says nothing about growth")
    best = composite.best_pace()
    replicates = _Replicates(composite, best, threads)
    paces, log_thetas = replicates.matches()
    theta = total / float(composite.under_growth(best)[0].sum()) if best < MAX_PACE else math.inf
    slowest, fastest = _ends(paces, level)
    slowest, fastest = min(slowest, best), max(fastest, best)
    # A replicate that needs a decline needs a lower θ too, but none fits below what constant size allows.
    constant = estimate_theta(composite, growing_at(0), level, threads)
    low = max(_ends(np.where(paces > 0, np.exp(log_thetas), 0), level)[0], constant.interval[0])
    high = _ends(np.exp(log_thetas), level)[1] if fastest < MAX_PACE else math.inf
    score = replicates.score_against_constant_size()
    shown = np.linspace(max(2 * slowest - best, 0), min(2 * fastest - best + 0.01, MAX_PACE), 41)
    shown = np.append(np.arange(0, shown[0] - 0.05, 0.2), shown)
    profile = (composite.profile(shown) - composite.profile(best)) / max(total * replicates.variance, 1.0)
    return GrowthEstimate(
        theta=theta,
        interval=(min(low, theta), max(high, theta)),
        genealogies=replicates.worth,
        inflation=max(total * float(log_thetas.var()), 1.0),
        growth=_rate(best),
        growth_interval=(math.expm1(slowest), _rate(fastest)),
        statistic=max(score, 0.0) ** 2 if best > 0 else 0.0,
        p_value=math.erfc(score / math.sqrt(2)) / 2 if best > 0 else 1.0,
        profile=(np.expm1(shown), profile),
    )


class _Replicates:
    """Each replicate's mean score for growth, and its error in the log of the count, at any pace."""

    def __init__(self, composite: Composite, best: float, threads: int) -> None:
        self._composite, self._best, self._threads = composite, best, threads
        self._nodes: dict[int, tuple[Floats, float]] = {}
        score, error = self._simulated(best)
        self.worth = self._node(int(np.abs(NODES - best).argmin()))[1]
        shares, in_count, in_score = residuals(
            composite, growing_at(math.expm1(best)), composite.under_growth(best)[1]
        )
        # The error is split into what follows the score and the rest, and loci may correct each part.
        slope, freedom = _slope(error - error.mean(), score - score.mean()), degrees_of_freedom(shares)
        self._score_factors = excess(composite.counts, in_score, shares, score.var(), SHAPE_PRIOR, 4)
        weight = SLOPE_WEIGHT * score.var() * float(np.mean(self._score_factors**2))
        self._turn = (
            freedom * (in_count - slope * in_score) @ in_score / (freedom * in_score @ in_score + weight)
        )
        rest, in_rest = error - slope * score, in_count - (slope + self._turn) * in_score
        self._rest_factors = excess(composite.counts, in_rest, shares, rest.var(), COUNT_PRIOR, 5)
        self.variance = float(self._at(best)[0].var())

    def _node(self, index: int) -> tuple[Floats, float]:
        if index not in self._nodes:
            composite, pace = self._composite, float(NODES[index])
            expected, scores = composite.under_growth(pace)
            drawn, worth = genealogies(composite, growing_at(math.expm1(pace)), self._threads)
            sums = averaged(drawn @ scores[:, None] ** np.arange(4), worth).T
            # Given the genealogies, the score is a mean over independent mutations.
            mean, square, cube = sums[1:] / sums[0]
            variance, total = np.maximum(square - mean**2, 1e-12), composite.counts.total
            skewness = (cube - 3 * mean * variance - mean**3) / np.sqrt(variance**3 * total)
            score = mean + np.sqrt(variance / total) * skewed(normal_scores(1), skewness)
            error = np.log(sums[0] / expected.sum()) + _counting_errors(total)
            self._nodes[index] = np.array([score, error]), worth
        return self._nodes[index]

    def _simulated(self, pace: float) -> Floats:
        place = float(np.interp(pace, NODES, np.arange(len(NODES))))
        lower, upper = self._node(math.floor(place))[0], self._node(math.ceil(place))[0]
        return lower + place % 1 * (upper - lower)

    def _at(self, pace: float) -> tuple[Floats, Floats]:
        simulated = self._simulated(pace)
        centre = simulated.mean(axis=1)
        score, error = simulated - centre[:, None]
        slope = _slope(error, score)
        rest, score = (error - slope * score) * self._rest_factors, score * self._score_factors
        return centre[0] + score, centre[1] + (slope + self._turn) * score + rest

    def _gaps(self, pace: float) -> tuple[Floats, Floats]:
        """How much more like growth the data look than each replicate does, and its ln θ at this pace."""
        (expected, scores), total = self._composite.under_growth(pace), self._composite.counts.total
        score, error = self._at(pace)
        return scores @ self._composite.observed / total - score, math.log(
            (total + 0.5) / expected.sum()
        ) - error

    def matches(self) -> tuple[Floats, Floats]:
        """For each replicate, the nearest pace at which it has the data's score, and its ln θ there."""
        best, (start, log_thetas) = self._best, self._gaps(self._best)
        paces = np.full(REPLICATES, best)
        # Steps begin at a fraction of the estimate's error, which is at least this, and then lengthen.
        first_step = min(0.5 * math.sqrt(self.variance), 0.1)
        with progress_bar("fitting growth") as progress:
            for direction in (-1, 1):
                is_open, step = direction * start > 0, first_step
                pace, gaps, logs = best, start, log_thetas.copy()
                while is_open.sum() > REPLICATES / 2000 and 0 <= pace + direction * 1e-9 <= MAX_PACE:
                    following = min(max(pace + direction * step, 0.0), MAX_PACE)
                    next_gaps, next_logs = self._gaps(following)
                    crosses = is_open & (direction * next_gaps <= 0)
                    share = np.divide(gaps, gaps - next_gaps, out=np.ones(REPLICATES), where=crosses)
                    paces[is_open] = (following + (1 - share) * (pace - following))[is_open]
                    log_thetas[is_open] = (logs + share * (next_logs - logs))[is_open]
                    is_open &= ~crosses
                    pace, gaps, logs, step = following, next_gaps, next_logs, 1.2 * step
                    if progress:
                        progress(len(self._nodes) / len(NODES))
        return paces, log_thetas

    def score_against_constant_size(self) -> float:
        """The normal score of the data's place among replicates of constant size."""
        gaps, normal = self._gaps(0.0)[0], NormalDist()
        beyond = float(np.mean(gaps <= 0))
        if beyond >= TAIL:
            return -normal.inv_cdf(min(beyond, 1 - TAIL))
        edge, middle = np.quantile(gaps, [TAIL, 0.5])
        return float(-normal.inv_cdf(TAIL) * middle / max(middle - edge, 1e-12))


def _counting_errors(total: int) -> Floats:
    """For each replicate, the log of a Poisson count, taken as ``total`` + ½, over its mean."""
    shape = total + 0.5
    return -np.log(np.maximum(1 + skewed(normal_scores(2), 2 / math.sqrt(shape)) / math.sqrt(shape), 1e-4))


def residuals(composite: Composite, history: History, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Each stretch's expected share of the mutations, and its part in the errors of count and score."""
    expected, seen = (
        composite.expected_by_stretch(history),
        composite.counts.mutations / composite.counts.total,
    )
    shares, seen_shares = expected.sum(axis=1) / expected.sum(), seen.sum(axis=1)
    in_score = seen @ scores - seen_shares * (expected @ scores) / expected.sum(axis=1)
    return shares, seen_shares - shares, in_score - seen_shares * in_score.sum()


def _slope(values: Floats, on: Floats) -> float:
    return float(values @ on) / max(float(on @ on), 1e-30)


def _ends(values: Floats, level: float) -> tuple[float, float]:
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def _rate(pace: float) -> float:
    return math.expm1(pace) if pace < MAX_PACE else math.inf
