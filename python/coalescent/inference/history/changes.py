"""Whether the size changed at all and, if so, by what factor and when."""

import math
from dataclasses import dataclass

import numpy as np

from coalescent._util.digits import significant
from coalescent.engines.mcmc import Draws, FittedSkyline
from coalescent.inference.history.curves import Curves
from coalescent.results.estimates import Calendar, Estimate

CONVINCING_FACTOR, CONVINCING_P = 3.0, 0.05
# The chains' draws are too few to measure a greater Bayes factor.
GREATEST_FACTOR = 100.0
# A change besides the clearest must be this many standard deviations from none.
FURTHER_CHANGE_SD = 2.5


@dataclass(frozen=True)
class Change:
    """Going forwards, the size was multiplied by ``factor`` between the two times in ``between``.

    ``time`` is when it was halfway there, in the log, and ``date`` is the same on the calendar.
    """

    factor: Estimate
    between: tuple[float, float]
    time: Estimate
    date: Estimate | None

    @property
    def is_clear(self) -> bool:
        """Whether the factor's interval leaves out 1."""
        return not self.factor.interval[0] <= 1 <= self.factor.interval[1]

    def text(self, unit: str, level: float, dates: Calendar | None) -> str:
        grew = self.factor.median > 1
        factors = np.array([self.factor.median, *self.factor.interval])
        factor, low, high = (significant(each, 2) for each in (factors if grew else 1 / factors[[0, 2, 1]]))
        when = self.time.text(f" {unit} ago", level)
        if dates and self.date:
            when = dates.text(self.date)
        return (
            f"it {'grew' if grew else 'shrank'} {factor}-fold, {100 * level:g}% interval {low} to {high}; "
            f"halfway at {when}"
        )


def bayes_factor(draws: Draws) -> float:
    """For a changing size against a nearly constant one: the posterior odds over the prior odds.

    A history is nearly constant if it has no jump, and drifts less than half of all do under the prior.
    """
    assert isinstance(draws.demography, FittedSkyline)
    prior, steps = draws.demography, draws.skyline_times.size - 1
    constant = (draws.trace["smoothness"] < prior.change * math.log(2)) & (draws.trace["jumps"] == 0)
    expected = 0.5 * (1 + prior.jumps / steps) ** -steps
    odds = float(np.mean(~constant)) / max(float(np.mean(constant)), 1e-9)
    return float(min(odds * expected / (1 - expected), GREATEST_FACTOR))


def changes_in(curves: Curves, level: float, dates: Calendar | None) -> tuple[Change, ...]:
    """The clearest change, and any clear ones before and after it, from the present back."""
    logs = np.log(curves.thetas)
    means, covariance = logs.mean(axis=0), np.atleast_2d(np.cov(logs.T))
    gaps = np.abs(means[:, None] - means)
    sds = np.sqrt(np.maximum(covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance, 0))

    def within(first: int, last: int, least_sd: float) -> list[tuple[int, int]]:
        # The pair of cells that differ most surely: neither the best known, nor the furthest apart.
        scores = np.triu(np.where(gaps > least_sd * sds, gaps**2 / (gaps + 2 * sds + 1e-12), 0))
        scores = scores[first : last + 1, first : last + 1]
        if not scores.any():
            return []
        recent, old = (first + int(cell) for cell in np.unravel_index(scores.argmax(), scores.shape))
        return [
            *within(first, recent, FURTHER_CHANGE_SD),
            (recent, old),
            *within(old, last, FURTHER_CHANGE_SD),
        ]

    return tuple(_change(curves, *cells, level, dates) for cells in within(0, len(means) - 1, 0.0))


def _change(curves: Curves, recent: int, old: int, level: float, dates: Calendar | None) -> Change:
    logs = np.log(curves.thetas[:, recent : old + 1])
    rises = logs[:, 0] - logs[:, -1]
    # A history may pass the halfway size several times, so the cells on the recent side of it are counted.
    cells = np.count_nonzero((logs - (logs[:, :1] + logs[:, -1:]) / 2) * rises[:, None] > 0, axis=1)
    # The grid cannot tell where between two cells' middles the size passed it.
    places = recent + cells + np.random.default_rng(0).random(len(cells))
    times = curves.times
    time = Estimate.of(np.interp(places, np.arange(times.size), times) * curves.stretches, level)
    between = float(times[old + 1]), float(times[recent + 1])
    return Change(Estimate.of(np.exp(rises), level), between, time, dates.date_of(time) if dates else None)
