"""The priors of sizes, migration and split times, and how far the data move a parameter from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from coalescent._util.arrays import Flags, Floats, Integers
from coalescent._util.digits import significant
from coalescent.engines.mcmc import Locus, LogPrior
from coalescent.engines.migration.patterns import Pattern
from coalescent.errors import InputError
from coalescent.gene_trees.fitch import needs_change
from coalescent.inference.priors import Prior, checked_prior
from coalescent.models.priors import describe

# The default priors are normal in the logarithm, and end so many sd out. With these sd, 95% lies within a
# factor of 50; or of 19 for a θ of today, of which the population's own variation tells more.
REACH, SD, SIZE_SD = 4.5, 2.0, 1.5
# Samples hardly differ beyond this 4Nm, summed over a population's sources, and migrations grow too many to
# draw. No single rate is held below the second figure.
MOST_INFLOW, LEAST_CEILING = 60.0, 20.0
# With a split there may be no gene flow at all, so rates too low to have left a trace get more room.
FLOW_AFTER_SPLIT = (1e-3, 50.0)
# A prior of the user's own is followed between these quantiles.
TAIL, MOST_GIVEN_FLOW = 1e-6, 1000.0
# In nats. That much is gained if a normal prior's sd shrinks to 0.6 of itself.
LEAST_INFORMATION = 0.2
# An end is open if the likelihood in the prior's last 2.5% is within 1.92 log units of its highest.
OPEN_RATIO, BINS = math.exp(-1.92), 40


@dataclass(frozen=True)
class ShownPrior:
    table: LogPrior
    text: str

    @classmethod
    def log_normal(cls, median: float, sd: float, most: float = math.inf) -> Self:
        # The median is rounded, so that the text states the prior in full.
        centre = math.log(median := float(f"{median:.2g}"))
        low, high = centre - REACH * sd, min(centre + REACH * sd, math.log(most))
        table = LogPrior.tabulated(lambda logs: -0.5 * ((logs - centre) / sd) ** 2, low, high)
        ceiling = f", at most {most:g}" if most < math.inf else ""
        return cls(
            table, f"log-normal with median {significant(median, 2)} and sd {sd:g} in the log{ceiling}"
        )

    @classmethod
    def given(cls, prior: Prior, what: str, most: float = 1e9) -> Self:
        low, high = np.clip(checked_prior(prior, f"the prior of {what}").ppf([TAIL, 1 - TAIL]), 1e-9, most)
        if not low < high or prior.ppf(0.01) <= 0 or prior.ppf(0.99) > most:
            raise InputError(f"the prior of {what} must have nearly all of its mass between 0 and {most:g}")
        table = LogPrior.tabulated(
            lambda logs: prior.logpdf(np.exp(logs)) + logs, math.log(low), math.log(high)
        )
        return cls(table, describe(prior))

    def grid(self, points: int = 1000) -> tuple[Floats, Floats]:
        """Evenly spaced logarithms, and the mass around each."""
        logs = self.table.low + (self.table.high - self.table.low) * (np.arange(points) + 0.5) / points
        densities = self.table.log_density(logs)
        mass = np.exp(densities - densities.max())
        return logs, mass / mass.sum()

    def interval(self, level: float) -> Floats:
        logs, mass = self.grid()
        return np.exp(np.interp([(1 - level) / 2, (1 + level) / 2], np.cumsum(mass) - mass / 2, logs))

    def shares(self, draws: Floats) -> Floats:
        """The share of the prior that lies below each draw."""
        logs, mass = self.grid()
        return np.asarray(np.interp(np.log(draws), logs, np.cumsum(mass) - mass / 2))

    def _ratios(self, draws: Floats) -> Floats:
        """The posterior over the prior, in bins that have equal shares of the prior."""
        return np.asarray(np.histogram(self.shares(draws), BINS, (0, 1))[0] * BINS / draws.size)

    def is_estimable(self, draws: Floats) -> bool:
        """Whether the posterior's Kullback–Leibler divergence from the prior is worth a number."""
        ratios = self._ratios(draws).reshape(-1, 2).mean(axis=1)
        return bool(np.mean(ratios * np.log(ratios + 1e-300)) >= LEAST_INFORMATION)

    def open_ends(self, draws: Floats) -> tuple[str, ...]:
        """The ends of an interval that the prior sets, since the data would allow more."""
        ratios = self._ratios(draws)
        return tuple(end for end, at in (("low", 0), ("high", -1)) if ratios[at] >= OPEN_RATIO * ratios.max())


def checked_priors(
    loci: Sequence[Locus],
    demes: Sequence[Integers],
    pattern: Pattern,
    *,
    theta: Prior | None,
    flow: Prior | None,
    split: Prior | None,
) -> dict[str, ShownPrior]:
    """By the name of each kind of parameter that the pattern has. ``demes`` has that of each row."""
    count = len(pattern.populations)
    pooled = _watterson([(locus, np.ones(len(rows), bool)) for locus, rows in zip(loci, demes, strict=True)])
    parts = [(locus, rows == deme) for locus, rows in zip(loci, demes, strict=True) for deme in range(count)]
    # A population varies as its own θ says if it is isolated, and as the sum of all does if it is not.
    own = (_watterson(parts) or pooled) / math.sqrt(count)
    priors = {"theta": ShownPrior.log_normal(own, SIZE_SD) if theta is None else ShownPrior.given(theta, "θ")}
    if pattern.flows:
        priors["migration"] = (
            _default_flow(pattern) if flow is None else ShownPrior.given(flow, "4Nm", MOST_GIVEN_FLOW)
        )
    if pattern.split:
        usual = ShownPrior.log_normal(pooled / count, SD)
        priors["ancestral_theta"] = usual if theta is None else priors["theta"]
        priors["split_time"] = usual if split is None else ShownPrior.given(split, "the split")
    return priors


def _watterson(parts: Sequence[tuple[Locus, Flags]]) -> float:
    """One estimate from some rows of each locus, with at least one site. It is 0 without a pair of them."""
    sites, exposure = 0, 0.0
    for locus, rows in parts:
        sites += int(needs_change(locus.patterns.cells[rows]).sum())
        exposure += locus.rate * float(np.sum(1 / np.arange(1, locus.patterns.counts[rows].sum())))
    return exposure and max(sites, 1) / exposure


def _default_flow(pattern: Pattern) -> ShownPrior:
    if pattern.split:
        return ShownPrior(
            LogPrior.flat(*FLOW_AFTER_SPLIT), "log-uniform from {:g} to {:g}".format(*FLOW_AFTER_SPLIT)
        )
    sources = np.bincount([destination for routes in pattern.flows for _, destination in routes]).max()
    return ShownPrior.log_normal(1.0, SD, max(round(MOST_INFLOW / sources), LEAST_CEILING))
