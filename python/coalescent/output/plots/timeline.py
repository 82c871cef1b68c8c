"""An axis of past time, which shows the calendar where the samples are dated."""

import calendar
import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent.results.estimates import Calendar

# An axis that is shorter than so many years is marked in months.
MONTHLY_YEARS = 3


@dataclass(frozen=True)
class Timeline:
    """Places ages, which are in ``unit`` and reach back about as far as ``oldest``."""

    unit: str
    dates: Calendar | None
    oldest: float

    @property
    def newest(self) -> float | None:
        """The year from which ages count back, unless they are too old for the calendar to suit them."""
        dates = self.dates
        return dates.newest if dates and dates.are_years and self.oldest < dates.newest / 2 else None

    def at(self, ages: ArrayLike) -> Floats:
        times = np.asarray(ages, float)
        return times if self.newest is None else self.newest - times

    def mark(self, axis: Axis, age_label: str, date_label: str = "date") -> None:
        """Labels the axis, once its limits are set."""
        if self.newest is None:
            origin = " before the newest sample" if self.dates else ""
            label = f"{age_label.removesuffix(' ago') if origin else age_label}, {self.unit}{origin}"
            axis.set_label_text(label)
            return
        axis.set_label_text(date_label)
        span = float(np.ptp(axis.get_view_interval()))
        if span >= MONTHLY_YEARS:
            axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
            axis.set_major_formatter("{x:.0f}")
        elif span >= 1 / 6:
            months = next(step for step in (1, 2, 3, 6, 12) if 12 * span / step <= 5)
            axis.set_major_locator(MultipleLocator(months / 12))
            axis.set_major_formatter(FuncFormatter(lambda year, _: _month(year)))
        else:
            axis.set_major_locator(MaxNLocator(5))
            axis.set_major_formatter("{x:.8g}")


def _month(year: float) -> str:
    whole, month = divmod(math.floor(12 * year + 0.5), 12)
    return f"{calendar.month_abbr[month + 1]} {whole}"
