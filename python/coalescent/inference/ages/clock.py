"""From coalescent units to years and individuals."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from coalescent._util.checks import positive_number
from coalescent.errors import InputError
from coalescent.inference.bayes import Prior, checked_prior
from coalescent.results.histograms import Histograms

# θ over Nμ per generation, and whom N counts.
INHERITANCE = {
    "autosomal": (4, "diploid individuals"),
    "x": (3, "diploid individuals"),
    "mitochondrial": (2, "females"),
    "y": (2, "males"),
    "haploid": (2, "haploid individuals"),
}
Rate = float | tuple[float, float] | Prior
_SHARES = (np.arange(2000) + 0.5) / 2000


@dataclass(frozen=True)
class Clock:
    """The distribution of one over the locus's mutation rate per year, and what turns θ times
    that into a size.
    """

    inverse_rate: Histograms | float
    size_factor: float | None
    counted: str | None

    @staticmethod
    def checked(
        per_locus: Rate | None,
        per_site: Rate | None,
        length: int | None,
        generation_time: float | None,
        inheritance: str | None,
    ) -> "Clock | None":
        if per_locus is not None and per_site is not None:
            raise InputError("give the mutation rate per locus or per site, not both")
        if per_site is not None and length is None:
            raise InputError("a rate per site needs the length of the locus: --length (in Python, length=)")
        if (generation_time is None) != (inheritance is None) or inheritance not in (None, *INHERITANCE):
            raise InputError(
                "the effective size needs both a generation time and the inheritance: "
                f"{', '.join(INHERITANCE)}"
            )
        if per_locus is None and per_site is None:
            if inheritance:
                raise InputError("the effective size needs a mutation rate")
            return None
        logs = -_log_rates(per_site if per_locus is None else per_locus) - math.log(
            1 if per_site is None else length or 1
        )
        inverse = float(logs[0]) if logs.size == 1 else Histograms.of(logs, np.ones(logs.size))
        if inheritance is None:
            return Clock(inverse, None, None)
        copies, counted = INHERITANCE[inheritance]
        return Clock(inverse, 1 / (copies * positive_number("the generation time", generation_time)), counted)

    def years(self, in_mutations: Histograms) -> Histograms:
        """From times multiplied by θ."""
        rate = self.inverse_rate
        return in_mutations.scaled(rate) if isinstance(rate, float) else in_mutations.times(rate)


def _log_rates(rate: Any) -> Any:
    """A number, or evenly spaced quantiles of a distribution, or of the log-normal with a (mean, sd)."""
    if isinstance(rate, tuple | list) and len(rate) == 2:
        mean, sd = (
            positive_number("the mutation rate", rate[0]),
            positive_number("the mutation rate's sd", rate[1]),
        )
        variance = math.log1p(min(sd / mean, 1e6) ** 2)
        return (
            math.log(mean)
            - variance / 2
            + math.sqrt(variance) * np.array([NormalDist().inv_cdf(q) for q in _SHARES])
        )
    if not hasattr(rate, "ppf"):
        return np.log([positive_number("the mutation rate", rate)])
    rates = checked_prior(rate, "the mutation rate").ppf(_SHARES)
    if not (rates > 0).all():
        raise InputError("the distribution of the mutation rate must be of positive values")
    return np.log(rates)
