"""Summaries of draws, for quantities that may be negative or fixed, and dates."""

import datetime
from dataclasses import dataclass
from typing import Self

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.digits import significant
from coalescent.results.histograms import Distribution

# A date that is known to within so many years is shown to the day.
SHOWN_TO_THE_DAY = 3.0


def quantiles(draws: Floats, level: float) -> Floats:
    """The lower end of the interval, the median and the upper end, over the first axis."""
    return np.quantile(draws, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=0)


@dataclass(frozen=True)
class Estimate:
    """A summary of draws. Its ``interval`` has equal tails."""

    mean: float
    sd: float
    median: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, draws: Floats, level: float) -> Self:
        low, median, high = quantiles(draws.ravel(), level).tolist()
        return cls(float(draws.mean()), float(draws.std()) if high > low else 0.0, median, (low, high))

    def text(self, unit: str, level: float) -> str:
        low, high = map(significant, self.interval)
        return f"{significant(self.median)}{unit}, {100 * level:g}% interval {low} to {high}"


@dataclass(frozen=True)
class Calendar:
    """Turns ages, which count back from the ``newest`` sample, into dates.

    Dates run forwards, as in ``Sample.dates``. Unless they ``are_years`` of the calendar, they are minus the
    time before present, in ``unit``.
    """

    oldest: float
    newest: float
    are_years: bool
    unit: str

    def date_of(self, age: Distribution | Estimate) -> Estimate:
        young, old = age.interval
        return Estimate(
            self.newest - age.mean, age.sd, self.newest - age.median, (self.newest - old, self.newest - young)
        )

    def text(self, date: Estimate) -> str:
        """The median and the interval, with no more digits than the interval's width allows."""
        dates, width = (date.median, *date.interval), date.interval[1] - date.interval[0]
        if not self.are_years:
            median, first, last = (significant(-each) for each in dates)
            return f"{median} {self.unit} before present ({first} to {last})"
        median, first, last = (_on_calendar(each, width) for each in dates)
        return f"{median} ({first} to {last})"


def _on_calendar(date: float, width: float) -> str:
    year = int(date // 1)
    if year < 1:
        return f"{significant(1 - year)} BC"
    if width >= SHOWN_TO_THE_DAY:
        return str(year)
    start, end = datetime.date(year, 1, 1), datetime.date(year + 1, 1, 1)
    return (start + (end - start) * (date - year)).isoformat()
