"""What `skyline` returns."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.digits import columns, significant
from coalescent.errors import InputError
from coalescent.inference.correction import Corrected
from coalescent.inference.history.changes import GREATEST_FACTOR, Change
from coalescent.inference.history.curves import Curves
from coalescent.inference.spectrum import Spectrum
from coalescent.models.demes_graph import to_demes
from coalescent.models.demography import Skyline
from coalescent.results.display import by_row
from coalescent.results.estimates import quantiles
from coalescent.simulation.replicates import Simulation, simulate

SHOWN_TIMES = 9


@dataclass(frozen=True, eq=False)
class Band:
    """A median and an interval at each time."""

    median: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, draws: Floats, level: float) -> Self:
        low, median, high = quantiles(draws, level)
        return cls(median, low, high)


@dataclass(frozen=True, kw_only=True, eq=False)
class SkylineFit(Corrected):
    """The population's size through time.

    Attributes
    ----------
    times, unit
        From the present, or the newest sample, back to where the data stop informing the size.
    calendar_times
        With sampling dates, the same as dates.
    theta, theta_per_site, effective_size, size_unit
        At each time: θ per locus; θ per site, if the length is known; and with a generation time N, and whom
        it counts.
    changed, bayes_factor, p_value
        Whether the size changed at all, and the evidence: the chain gives a Bayes factor, and the spectrum a
        p-value.
    changes
        If it did, each clear change, from the present back.
    spectrum
        The observed and the fitted frequency spectrum, under that method.
    """

    figures = ()

    times: Floats = field(repr=False)
    unit: str
    calendar_times: Floats | None = field(repr=False)
    theta: Band = field(repr=False)
    theta_per_site: Band | None = field(repr=False)
    effective_size: Band | None = field(repr=False)
    size_unit: str | None
    changed: bool
    bayes_factor: float | None
    p_value: float | None
    changes: tuple[Change, ...]
    spectrum: Spectrum | None = field(repr=False)
    _curves: Curves = field(repr=False)
    _generation_years: float | None = field(repr=False)

    @property
    def time_unit(self) -> str:
        """The same as ``unit``, since no time here is in generations."""
        return self.unit

    @property
    def _present(self) -> tuple[float, float]:
        """The median θ per locus of the present, and 4N generations of it in ``unit``."""
        theta = float(np.median(self._curves.thetas[:, 0]))
        return theta, theta / float(np.median(self._curves.rates))

    @property
    def demography(self) -> Skyline:
        """The median history, relative to the present, as `simulate` and `ancestry` take it."""
        theta, scale = self._present
        return Skyline(self._curves.edges[:-1] / scale, np.median(self._curves.thetas, axis=0) / theta)

    def simulate(self, samples: int, num_replicates: int = 1, **options: Any) -> Simulation:
        """Samples of so many sequences from the median history. The options are those of `simulate`."""
        return simulate(self.demography, num_replicates, samples=samples, theta=self._present[0], **options)

    def to_demes(self) -> Any:
        """The median history as a ``demes.Graph``, in years. Needs a generation time and the extra ``demes``.

        Its sizes count diploids, as demes does, so they are half the females of a mitochondrial locus.
        """
        years = self._generation_years
        if years is None:
            raise InputError("a demes model counts individuals, so it needs a generation time")
        return to_demes(self.demography, self._present[1] / (4 * years), years)

    @property
    def shown(self) -> tuple[Band, str]:
        """The band for text and pictures, and what it measures."""
        if self.effective_size:
            return self.effective_size, f"effective size, {self.size_unit}"
        return (self.theta_per_site, "θ per site") if self.theta_per_site else (self.theta, "θ per locus")

    def records(self) -> list[dict[str, Any]]:
        table = {"time": self.times} | ({} if self.calendar_times is None else {"date": self.calendar_times})
        for name in ("theta", "theta_per_site", "effective_size"):
            if band := getattr(self, name):
                table |= {f"{name}_{part}": values for part, values in vars(band).items()}
        return by_row(**table)

    @property
    def verdict(self) -> str:
        """Whether the size changed, with the evidence."""
        if self.bayes_factor is None:
            evidence = f"p = {self.p_value:.2g} against a constant size"
        else:
            over = "over " * (self.bayes_factor >= GREATEST_FACTOR)
            evidence = f"Bayes factor {over}{significant(self.bayes_factor, 2)} against a constant size"
        return f"{'the size has changed' if self.changed else 'no clear change of size'} ({evidence})"

    def _answer(self) -> list[str]:
        band, name = self.shown
        rows = [[f"{self.unit} ago", name, "from", "to"]]
        places = np.unique(np.linspace(1, self.times.size - 1, SHOWN_TIMES).round().astype(int))
        for place in (0, *places[1:]):
            values = (self.times, band.median, band.low, band.high)
            rows.append([significant(each[place], 2) for each in values])
        if self.dates and self.dates.are_years:
            for row, place in zip(rows, (None, 0, *places[1:]), strict=True):
                digits = 2 if self.times[-1] < 10 else 1 if self.times[-1] < 100 else 0
                row.insert(
                    0, "year" if place is None else f"{self.dates.newest - self.times[place]:.{digits}f}"
                )
        changes = [change.text(self.unit, self.level, self.dates) for change in self.changes]
        heading = f"median and {100 * self.level:g}% band, as far back as the data inform it:"
        return [self.verdict, *changes, *self._clock(), heading, columns(rows)]
