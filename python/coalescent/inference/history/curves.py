"""Many possible histories on one grid of cells, from the chain or from the spectrum."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.finite_sites import Run
from coalescent.inference.spectrum import SpectrumHistory

MOST_CURVES = 8000


@dataclass(frozen=True, eq=False)
class Curves:
    """A row for each history.

    Attributes
    ----------
    edges
        Of the cells, from the present back to where the data stop informing the size.
    thetas
        θ per locus in each cell.
    stretches
        What each history's own times are, as a multiple of ``edges``. They differ under an uncertain rate.
    rates
        Each history's mutations per locus in unit time. They are 1 while time is counted in mutations.
    """

    edges: Floats
    thetas: Floats
    stretches: Floats
    rates: Floats

    @classmethod
    def of_run(cls, run: Run, younger_roots: float = 0.025) -> Self:
        """They end at this quantile of the oldest locus's root, since no lineages meet beyond a root."""
        draws = run.draws
        end = max(
            float(np.quantile(each.times[:, -1] * each.scales, younger_roots)) for each in draws.genealogies
        )
        starts = draws.skyline_times[draws.skyline_times < end]
        thetas = draws.skyline_thetas[..., : starts.size].reshape(-1, starts.size)
        kept, ones = slice(None, None, 1 + len(thetas) // MOST_CURVES), np.ones(len(thetas))
        rates, unit = (run.locus_rates.ravel(), 1.0) if run.calendar else (ones, run.sites)
        return cls(unit * np.append(starts, end), thetas[kept], ones[kept], rates[kept])

    @classmethod
    def of_spectrum(cls, history: SpectrumHistory) -> Self:
        sites, ones = history.provenance.data.length or 1, np.ones(len(history.replicates))
        return cls(sites * history.times, sites * history.replicates, ones, ones)

    def at_rates(self, log_rates: Floats) -> Self:
        """With time in another unit, in which the locus mutates at one rate or at these quantiles of one."""
        places = np.linspace(0, log_rates.size, len(self.thetas), endpoint=False).astype(int)
        rates = np.exp(np.random.default_rng(0).permutation(log_rates[places]))
        typical = np.median(rates)
        return replace(self, edges=self.edges / typical, stretches=typical / rates, rates=rates)

    @property
    def times(self) -> Floats:
        """The present, the middle of each cell, and the end."""
        return np.concatenate([[0.0], (self.edges[1:] + self.edges[:-1]) / 2, self.edges[-1:]])

    def at_times(self) -> Floats:
        """Each history's θ at each of ``times``."""
        cells = self.edges[:-1].searchsorted(self.times / self.stretches[:, None], "right") - 1
        return np.take_along_axis(self.thetas, cells, axis=1)
