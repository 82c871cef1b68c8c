"""What `ancestry` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import resolve_seed, whole_number
from coalescent._util.digits import columns, significant
from coalescent.engines.mcmc import summaries
from coalescent.inference.correction import Corrected
from coalescent.results.display import flat, plain
from coalescent.results.estimates import Calendar, Estimate, quantiles
from coalescent.results.histograms import Distribution
from coalescent.results.trees import SummaryTree, Tree
from coalescent.samples.sample import Sample

SHOWN_MUTATIONS = 10
SUMMARISED_TREES = 1000
MAX_TREE_NODES = 50_000_000


@dataclass(frozen=True, eq=False)
class Age:
    """An age in 4N generations, in ``years`` given a rate or dates, and with dates as a ``date``."""

    generations: Distribution
    years: Distribution | None
    date: Estimate | None = field(default=None, kw_only=True)

    @property
    def mean(self) -> float:
        return self.generations.mean

    @property
    def sd(self) -> float:
        return self.generations.sd

    @property
    def interval(self) -> tuple[float, float]:
        return self.generations.interval

    def to_dict(self) -> dict[str, Any]:
        own = {
            name: value for name, value in vars(self).items() if name not in ("generations", "years", "date")
        }
        known = {name: plain(value) for name in ("years", "date") if (value := getattr(self, name))}
        return own | self.generations.to_dict() | known

    def text(self, level: float, time_unit: str, dates: Calendar | None = None) -> str:
        if dates and self.years and self.date:
            age = Estimate(**self.years.to_dict()).text(f" {dates.unit} before the newest sample", level)
            return f"{dates.text(self.date)}, which is {age}"
        own = self.generations.text(f" × {time_unit}", level)
        return f"{self.years.text(' years', level)} ({own})" if self.years else own


@dataclass(frozen=True, eq=False)
class MutationAge(Age):
    """The age of a mutation between two ``alleles`` at a ``position`` of the user's data.

    A site that changed several times has several. ``node`` is that of the gene tree, under infinite sites.
    """

    position: float
    alleles: tuple[str, str]
    node: int | None


@dataclass(frozen=True, eq=False)
class LineageAge(Age):
    """The time, going back, at which only so many ``lineages`` are left."""

    lineages: int


@dataclass(frozen=True)
class Root:
    """A possible ancestor, with its ``sequence`` at the variable sites and the ``names`` that have it.

    ``node`` is that of the gene tree, under infinite sites.
    """

    node: int | None
    probability: float
    sequence: str
    names: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class Ancestry(Corrected):
    """The posterior of the sample's past.

    Attributes
    ----------
    theta, theta_posterior, prior
        θ if it was given; otherwise its posterior, over which all else is integrated, and the prior.
    growth_posterior
        That of the growth rate, if it was integrated over.
    tmrca, tmrca_years, tmrca_date
        The age of the common ancestor, in 4N generations and in years. With sampling dates, ages count back
        from the newest sample, and the ancestor has a date too.
    mutation_ages, groups, lineages_through_time
        Ages by position, of each named group's ancestor, and at which the lineages fall to some numbers.
    roots, ancestral_states
        The possible ancestors, likeliest first, and for each position the probability of each base.
    effective_size, size_unit
        N, and whom it counts.
    """

    figures = ("theta_posterior", "tmrca", "tmrca_years", "mutation_ages", "groups", "effective_size")

    theta: float | None
    theta_posterior: Distribution | None
    prior: str | None
    growth_posterior: Distribution | None
    level: float
    ess: float
    tmrca: Distribution
    tmrca_years: Distribution | None
    tmrca_date: Estimate | None
    mutation_ages: tuple[MutationAge, ...] = field(repr=False)
    groups: dict[str, Age]
    lineages_through_time: tuple[LineageAge, ...] = field(repr=False)
    roots: tuple[Root, ...] = field(repr=False)
    ancestral_states: tuple[dict[str, Any], ...] = field(repr=False)
    effective_size: Distribution | None
    size_unit: str | None
    _resample: Callable[[int, int], list[Tree]] = field(repr=False)
    _sample: Sample = field(repr=False)
    # One, or evenly spaced quantiles of an uncertain rate per year.
    _log_locus_rates: Floats | None = field(repr=False)
    # The years in 4N generations, if a known history states them.
    _years_per_unit: float | None = field(repr=False)

    @property
    def growth(self) -> float:
        return self.growth_posterior.median if self.growth_posterior else super().growth

    @property
    def unit(self) -> str:
        """Of the ages in text and pictures."""
        if self.dates:
            return self.dates.unit
        return "years" if self.tmrca_years else self.time_unit

    def records(self) -> list[dict[str, Any]]:
        ages = [
            ("TMRCA", Age(self.tmrca, self.tmrca_years, date=self.tmrca_date)),
            *self.groups.items(),
            *(("mutation", age) for age in self.mutation_ages),
        ]
        return [{"age_of": name} | flat(age.to_dict()) for name, age in ages]

    def genealogies(self, count: int = 1, *, random_seed: int | None = None) -> list[Tree]:
        """Genealogies from the posterior: the chain's own, or else fresh ones resampled by weight."""
        most = MAX_TREE_NODES // (self.n + self.mutations)
        return self._resample(
            whole_number("the number of genealogies", count, 1, min(most, 100_000)), resolve_seed(random_seed)
        )

    def summary_tree(self) -> SummaryTree:
        """One tree with the support of its clades and the ages of their ancestors, in ``unit``."""
        if self._run:
            drawn = self._run.draws.genealogies[0]
            children, times, thetas = drawn.children, drawn.times, drawn.thetas
        else:
            trees = self.genealogies(
                min(SUMMARISED_TREES, MAX_TREE_NODES // (self.n + self.mutations)),
                random_seed=self.random_seed,
            )
            children = np.array([tree.children for tree in trees], np.uint32)
            times, thetas = np.array([tree.times for tree in trees]), np.array([tree.theta for tree in trees])
        found = summaries.summary_tree(children, times)
        ages = found.ages
        if self._run and self.dates:
            ages = ages * drawn.scales[:, None]
        elif self._years_per_unit:
            ages = ages * self._years_per_unit
        elif self._log_locus_rates is not None:
            rates = np.exp(np.random.default_rng(0).choice(self._log_locus_rates, len(ages)))
            ages = ages * (thetas / rates)[:, None]
        low, median, high = quantiles(ages, self.level)
        return SummaryTree(
            names=self._sample.sequence_names,
            children=found.children.astype(np.int64),
            times=median,
            intervals=np.column_stack([low, high]),
            support=np.append(np.ones(self.n), found.support),
            drawn_times=ages[found.draw],
            level=self.level,
            time_unit=self.unit,
        )

    def _answer(self) -> list[str]:
        lines = [
            f"TMRCA {self.lineages_through_time[0].text(self.level, self.time_unit, self.dates)}",
        ]
        lines += [
            f"ancestor of {name}: {age.text(self.level, self.time_unit, self.dates)}"
            for name, age in self.groups.items()
        ]
        lines += self._clock()
        if self.effective_size:
            lines.append(f"effective size {self.effective_size.text(f' {self.size_unit}', self.level)}")
        given = f"θ = {self.theta:g} per locus, as given" if self.theta else ""
        lines.append(
            f"θ = {self.theta_posterior.text(' per locus', self.level)}, under the prior {self.prior}"
            if self.theta_posterior
            else given
        )
        if self.growth_posterior:
            low, high = map(significant, self.growth_posterior.interval)
            lines.append(
                f"growth {significant(self.growth)} per {self.time_unit} (posterior median), "
                f"{100 * self.level:g}% interval {low} to {high}"
            )
        if self.root == "unknown":
            best = self.roots[0]
            who = f"as in {best.names[0]}" if best.names else "not in the sample"
            lines.append(f"likeliest ancestral sequence: {who}, with probability {best.probability:.2f}")
        rows = [["position", "alleles", self.unit, "from", "to"]]
        for age in sorted(self.mutation_ages, key=lambda age: -age.mean)[:SHOWN_MUTATIONS]:
            shown = age.years or age.generations
            rows.append(
                [
                    f"{age.position:.12g}",
                    "/".join(age.alleles),
                    *(significant(x, 2) for x in (shown.mean, *shown.interval)),
                ]
            )
        heading = (
            f"the {len(rows) - 1} oldest of {len(self.mutation_ages)} mutations (the JSON has all):"
            if len(self.mutation_ages) >= len(rows)
            else "mutations:"
        )
        return [*lines, heading, columns(rows)] if self.mutations else lines
