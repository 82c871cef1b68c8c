"""The priors of sizes, migration and split times, and how far the data move a parameter from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.digits import significant
from coalescent.engines.mcmc import Locus, LogPrior
from coalescent.engines.migration.patterns import Pattern
from coalescent.errors import InputError
from coalescent.inference.priors import Prior, checked_prior
from coalescent.models.priors import describe

# The default priors are normal in the logarithm with this sd, so that 95% lies within a factor of 50.
SD, REACH = 2.0, 4.5
# Beyond this 4Nm, summed over a population's sources, Φ_ST is under 0.5% and the migrations too many to draw.
MOST_INFLOW, LEAST_CEILING = 200.0, 20.0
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
    def log_normal(cls, median: float, most: float = math.inf) -> Self:
        centre = math.log(median)
        low, high = centre - REACH * SD, min(centre + REACH * SD, math.log(most))
        table = LogPrior.tabulated(lambda logs: -0.5 * ((logs - centre) / SD) ** 2, low, high)
        ceiling = f", at most {most:g}" if most < math.inf else ""
        return cls(
            table, f"log-normal with median {significant(median, 2)} and sd {SD:g} in the log{ceiling}"
        )

    @classmethod
    def given(cls, prior: Prior, what: str, most: float = 1e9) -> Self:
        low, high = np.clip(checked_prior(prior, f"the prior of {what}").ppf([TAIL, 1 - TAIL]), 1e-9, most)
        if not low < high or prior.ppf(0.99) > most:
            raise InputError(
                f"the prior of {what} must have nearly all of its mass between 1e-09 and {most:g}"
            )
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

    def _ratios(self, draws: Floats) -> Floats:
        """The posterior over the prior, in bins that have equal shares of the prior."""
        logs, mass = self.grid()
        shares = np.interp(np.log(draws.ravel()), logs, np.cumsum(mass) - mass / 2)
        return np.asarray(np.histogram(shares, BINS, (0, 1))[0] * BINS / draws.size)

    def is_estimable(self, draws: Floats) -> bool:
        """Whether the posterior's Kullback–Leibler divergence from the prior is worth a number."""
        ratios = self._ratios(draws).reshape(-1, 2).mean(axis=1)
        return bool(np.mean(ratios * np.log(ratios + 1e-300)) >= LEAST_INFORMATION)

    def open_ends(self, draws: Floats) -> tuple[str, ...]:
        """The ends of an interval that the prior sets, since the data would allow more."""
        ratios = self._ratios(draws)
        return tuple(end for end, at in (("low", 0), ("high", -1)) if ratios[at] >= OPEN_RATIO * ratios.max())


def typical_theta(loci: Sequence[Locus], populations: int) -> float:
    """Watterson's estimate for the whole sample, shared out among the populations, to two digits."""
    exposure = sum(locus.rate * np.sum(1 / np.arange(1, locus.tips)) for locus in loci)
    return float(f"{max(sum(locus.native.changes for locus in loci), 1) / exposure / populations:.2g}")


def default_flow_prior(pattern: Pattern) -> ShownPrior:
    if pattern.split:
        return ShownPrior(
            LogPrior.flat(*FLOW_AFTER_SPLIT), "log-uniform from {:g} to {:g}".format(*FLOW_AFTER_SPLIT)
        )
    sources = np.bincount([destination for routes in pattern.flows for _, destination in routes]).max()
    return ShownPrior.log_normal(1.0, max(round(MOST_INFLOW / sources), LEAST_CEILING))
