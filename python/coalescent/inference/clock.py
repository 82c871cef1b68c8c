"""From coalescent units to years and individuals."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import number_between, positive_number
from coalescent.engines.mcmc import LogPrior
from coalescent.errors import InputError
from coalescent.inference.priors import Prior, checked_prior
from coalescent.models.inheritance import INHERITANCE
from coalescent.results.histograms import Histograms

Rate = float | tuple[float, float] | Prior
RATES_PER_YEAR = (1e-30, 1e9)
GENERATION_YEARS = (1e-9, 1e9)
_SHARES = (np.arange(2000) + 0.5) / 2000


@dataclass(frozen=True)
class Clock:
    """The mutation rate as the user gave it, and the generation time.

    ``log_rates`` holds one rate per year, or evenly spaced quantiles of an uncertain one. It is empty if
    sampling dates are to tell the rate.
    """

    log_rates: Floats
    is_per_site: bool
    generation_years: float | None
    inheritance: str | None
    given: Rate | None = None

    @classmethod
    def checked(
        cls,
        *,
        mutation_rate: Rate | None,
        site_mutation_rate: Rate | None,
        generation_time: float | None,
        inheritance: str | None,
        is_dated: bool = False,
    ) -> Self | None:
        """The clock that a public function's keywords describe, if they give a rate or dates tell one."""
        rates = [rate for rate in (mutation_rate, site_mutation_rate) if rate is not None]
        if len(rates) > 1:
            raise InputError("give the mutation rate per locus or per site, not both")
        if generation_time is not None:
            generation_time = number_between("the generation time", generation_time, *GENERATION_YEARS)
            if inheritance is None:
                raise InputError(
                    "the effective size needs both a generation time and the inheritance (--inheritance): "
                    f"{', '.join(INHERITANCE)}"
                )
            if not rates and not is_dated:
                raise InputError("the effective size needs a mutation rate")
        if not rates:
            return cls(np.zeros(0), False, generation_time, inheritance) if generation_time else None
        return cls(_log_rates(rates[0]), mutation_rate is None, generation_time, inheritance, rates[0])

    def log_locus_rates(self, sites: int | None, share: float) -> Floats:
        """The rate of the analysed ``sites``, which are that ``share`` of their locus."""
        return self.log_rates + self._log_to_locus(sites, share)

    def _log_to_locus(self, sites: int | None, share: float) -> float:
        if not self.is_per_site:
            return math.log(share)
        if sites is None:
            raise InputError("a rate per site needs the length of the locus: --length (in Python, length=)")
        return math.log(sites)

    def locus_prior(self, sites: int | None, share: float) -> LogPrior | None:
        """The same rate as a prior, which sampling dates then update."""
        given, logs, shift = self.given, self.log_rates, self._log_to_locus(sites, share)
        if given is None:
            return None
        if logs.size == 1:
            return LogPrior.fixed(math.exp(logs[0] + shift))
        if isinstance(given, tuple | list):
            middle, sd = logs.mean(), logs.std()
            prior = LogPrior.tabulated(lambda log: -(((log - middle) / sd) ** 2) / 2, *np.log(RATES_PER_YEAR))
        else:
            assert not isinstance(given, float)
            bounds = np.log(np.clip(given.support(), *RATES_PER_YEAR))
            prior = LogPrior.tabulated(lambda log: given.logpdf(np.exp(log)) + log, *bounds)
        return replace(prior, low=prior.low + shift, high=prior.high + shift)

    def years(self, in_mutations: Histograms, sites: int | None, share: float) -> Histograms:
        """Converts times that are counted in mutations of the analysed sites."""
        logs = -self.log_locus_rates(sites, share)
        if logs.size == 1:
            return in_mutations.scaled(float(logs[0]))
        return in_mutations.times(Histograms.of(logs, np.ones(logs.size)))

    def individuals(self, theta: Histograms, sites: int | None, share: float) -> Histograms | None:
        """Converts θ to the effective size, if the generation time is known."""
        if self.size_unit is None:
            return None
        return self.years(theta, sites, share).scaled(-math.log(self.years_per_individual))

    @property
    def years_per_individual(self) -> float:
        """θ over the rate per year, for each individual of the effective size."""
        return INHERITANCE[self.inheritance or "autosomal"].copies * (self.generation_years or 1.0)

    @property
    def size_unit(self) -> str | None:
        """Whom the effective size counts."""
        return INHERITANCE[self.inheritance].counted if self.inheritance and self.generation_years else None


def _log_rates(rate: Any) -> Floats:
    """A number, or evenly spaced quantiles of a distribution, or of the log-normal with a (mean, sd)."""
    if isinstance(rate, tuple | list) and len(rate) == 2:
        mean = number_between("the mutation rate", rate[0], *RATES_PER_YEAR)
        sd = positive_number("the mutation rate's sd", rate[1])
        variance = math.log1p(min(sd / mean, 1e6) ** 2)
        scores = np.array([NormalDist().inv_cdf(share) for share in _SHARES])
        return np.asarray(math.log(mean) - variance / 2 + math.sqrt(variance) * scores)
    if not hasattr(rate, "ppf"):
        return np.log([number_between("the mutation rate", rate, *RATES_PER_YEAR)])
    rates: Floats = checked_prior(rate, "the mutation rate").ppf(_SHARES)
    if not RATES_PER_YEAR[0] <= rates[0] <= rates[-1] <= RATES_PER_YEAR[1]:
        raise InputError(
            "the distribution of the mutation rate must be of positive values, from "
            f"{RATES_PER_YEAR[0]:g} to {RATES_PER_YEAR[1]:g}"
        )
    return np.log(rates)
