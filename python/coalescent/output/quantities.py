"""The main numbers of each type of result in one form, for tables, sentences and comparisons."""

import math
from functools import lru_cache, singledispatch
from typing import NamedTuple

import numpy as np

from coalescent._util.digits import significant
from coalescent.inference.ages.result import MAX_TREE_NODES, SUMMARISED_TREES, Ancestry
from coalescent.inference.bayes import Posterior
from coalescent.inference.correction import Corrected
from coalescent.inference.fit import Fit, GrowthFit
from coalescent.results.estimates import Estimate
from coalescent.results.histograms import Distribution

LIKELIEST, MEAN, MEDIAN = "maximum likelihood", "posterior mean", "posterior median"


class Quantity(NamedTuple):
    """An estimate within its interval. ``basis`` says which point it is. An open end is infinite."""

    name: str
    unit: str
    value: float
    low: float
    high: float
    level: float
    basis: str

    @property
    def label(self) -> str:
        is_rate = self.unit.startswith("per ")
        return f"{self.name}{' ' if is_rate else ', '}{self.unit}" if self.unit else self.name

    @property
    def number(self) -> str:
        return significant(self.value) if math.isfinite(self.value) else "unbounded"

    @property
    def amount(self) -> str:
        """The value with its unit, as it stands in a sentence."""
        times = "× " if self.unit[:1].isdigit() else ""
        return f"{self.number} {times}{self.unit}".strip()

    @property
    def reach(self) -> str:
        low, high = significant(self.low), significant(self.high)
        return f"{low} to {high}" if math.isfinite(self.high) else f"{low} or more"

    @property
    def bounds(self) -> str:
        return f"{100 * self.level:g}% interval {self.reach}"

    def __str__(self) -> str:
        return f"{self.amount} ({self.bounds})"

    def per_site(self, sites: int) -> "Quantity":
        return self._replace(
            unit="per site", value=self.value / sites, low=self.low / sites, high=self.high / sites
        )


def mean_of(name: str, unit: str, found: Distribution, level: float) -> Quantity:
    return Quantity(name, unit, found.mean, *found.interval, level, MEAN)


def median_of(name: str, unit: str, found: Distribution | Estimate, level: float) -> Quantity:
    return Quantity(name, unit, found.median, *found.interval, level, MEDIAN)


def _thetas(theta: Quantity, sites: int | None) -> list[Quantity]:
    return [theta.per_site(sites), theta] if sites else [theta]


@singledispatch
def quantities_of(result: object) -> list[Quantity]:
    """The result's estimates, the main one first."""
    return []


@quantities_of.register
def _of_fit(fit: Fit) -> list[Quantity]:
    today = " today" if fit.growth or isinstance(fit, GrowthFit) else ""
    found = _thetas(
        Quantity(f"θ{today}", "per locus", fit.theta, *fit.interval, fit.level, LIKELIEST), fit.length
    )
    if fit.effective_size is not None and fit.effective_size_interval and fit.size_unit:
        size = (fit.effective_size, *fit.effective_size_interval)
        found.append(
            Quantity(
                f"effective size{today}", fit.size_unit, *size, fit.level, MEDIAN if fit.dates else LIKELIEST
            )
        )
    return found + _clock_rate(fit)


@quantities_of.register
def _of_growth_fit(fit: GrowthFit) -> list[Quantity]:
    unit = f"per {fit.time_unit}"
    growth = Quantity("growth rate", unit, fit.growth, *fit.growth_interval, fit.level, LIKELIEST)
    return [growth, *_of_fit(fit)]


@quantities_of.register
def _of_posterior(found: Posterior) -> list[Quantity]:
    return _thetas(
        Quantity("θ", "per locus", found.median, *found.interval, found.level, MEDIAN), found.length
    )


@quantities_of.register
def _of_ancestry(past: Ancestry) -> list[Quantity]:
    level = past.level
    found = [mean_of("TMRCA", past.unit, past.tmrca_years or past.tmrca, level)]
    if not past.tmrca_years:
        found.append(_in_mutations(past))
    for name, age in past.groups.items():
        found.append(mean_of(f"ancestor of {name}", past.unit, age.years or age.generations, level))
    # Under fitted growth today's size has so long a tail that its mean says little.
    today, central = (" today", median_of) if past.growth_posterior else ("", mean_of)
    if past.theta_posterior:
        found += _thetas(central(f"θ{today}", "per locus", past.theta_posterior, level), past.length)
    if past.growth_posterior:
        found.append(median_of("growth rate", f"per {past.time_unit}", past.growth_posterior, level))
    if past.effective_size and past.size_unit:
        found.append(central(f"effective size{today}", past.size_unit, past.effective_size, level))
    return found + _clock_rate(past)


@lru_cache(maxsize=8)
def _in_mutations(past: Ancestry) -> Quantity:
    """The TMRCA on the skyline's scale, which unlike 4N generations is the same in every population."""
    if past._run:
        ages = past._run.draws.trace["tmrca"] * past._run.draws.trace["theta"]
    else:
        count = min(SUMMARISED_TREES, MAX_TREE_NODES // (past.n + past.mutations))
        trees = past.genealogies(count, random_seed=past.random_seed)
        ages = np.array([tree.times[-1] * tree.theta for tree in trees])
    found = Estimate.of(ages / (past.length or 1), past.level)
    unit = "substitutions per site" if past.length else "mutations per locus"
    return Quantity("TMRCA", unit, found.mean, *found.interval, past.level, MEAN)


def _clock_rate(result: Corrected) -> list[Quantity]:
    """Only a rate that was estimated from dates."""
    if not (result.dates and result.clock_rate and result.clock_rate.sd):
        return []
    rate, unit = result.clock_rate, "year" if result.dates.unit == "years" else "unit of the dates"
    return [median_of("clock rate", f"per site per {unit}", rate, result.level)]
