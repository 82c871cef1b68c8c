"""The evidence for gene flow since a split."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from coalescent._util.digits import significant
from coalescent.engines.migration.chains import StructuredDraws
from coalescent.engines.migration.patterns import Pattern
from coalescent.inference.migration.priors import ShownPrior

# ``benches/migration_coverage.py`` measures how seldom populations without gene flow reach this.
SUPPORTING_FACTOR = 3.0
# An event that so many independent draws would have shown is ruled out, at 95%, if none did.
UNSEEN = 3
# The best time for a split without gene flow is sought among this many equal shares of its prior.
TIMES = 10


@dataclass(frozen=True)
class GeneFlow:
    """The Bayes factor of gene flow against none, and the ``probability`` if both were equally likely before.

    A recent split without gene flow looks like an old one with much, and the prior of its time would decide
    between them. So ``supported`` rests on the ``cautious_factor``, against isolation since the time that
    fits best. Where the chains hardly ever met genealogies without a migrant, all are only lower bounds.
    """

    bayes_factor: float
    probability: float
    cautious_factor: float
    is_lower_bound: bool
    supported: bool

    @classmethod
    def of(cls, draws: StructuredDraws, pattern: Pattern, priors: dict[str, ShownPrior]) -> Self:
        """Genealogies without a migrant belong to both models. There the density without gene flow is that
        with it, over the prior chance of no migrant; so that ratio's mean is the inverse of the Bayes factor.
        """
        from scipy.special import gammaincc

        recorded, (logs, mass) = draws.recorded, priors["migration"].grid(300)
        migrations, per_theta = recorded.others["migrations"], recorded.lengths / recorded.thetas[:-1]
        # The migrations that each flow leads one to expect, for each unit of its 4Nm.
        exposures = np.array([sum(per_theta[deme] for _, deme in routes) for routes in pattern.flows]) + 1e-12
        knots = np.linspace(np.log(exposures.min()), np.log(exposures.max()), 200)
        log_chances = np.log(np.exp(-np.exp(knots[:, None] + logs)) @ mass + 1e-100)
        ratios = np.exp(-np.interp(np.log(exposures), knots, log_chances).sum(axis=0))
        assert recorded.split_times is not None
        shares = priors["split_time"].shares(recorded.split_times)
        by_time = np.histogram(shares, TIMES, (0, 1), weights=ratios * (migrations == 0))[0] / shares.size
        against = float(by_time.sum())
        # Counts of migrants below all that were seen fit badly, and none fits no better than they do.
        typical = np.median(exposures[:, migrations <= np.quantile(migrations, 0.05)], axis=1)
        expected = reduce(np.add.outer, (exposure * np.exp(logs) for exposure in typical))
        fewer = np.sum(
            gammaincc(max(migrations.min(), 1), expected) * reduce(np.multiply.outer, [mass] * len(typical))
        )
        least = UNSEEN / max(draws.diagnoses["migrations"].ess, 1) / max(float(fewer), 1e-100)
        factor = 1 / max(against, least)
        cautious = 1 / (TIMES * max(float(by_time.max()), least / UNSEEN))
        return cls(factor, factor / (1 + factor), cautious, against < least, cautious >= SUPPORTING_FACTOR)

    def __str__(self) -> str:
        verdict = "supported" if self.supported else "undecided" if self.is_lower_bound else "not supported"
        bound = "at least " * self.is_lower_bound
        return (
            f"{verdict}, with a Bayes factor of {bound}{significant(self.bayes_factor, 2)} against none, and "
            f"{bound}{significant(self.cautious_factor, 2)} against none since the time that fits best"
        )
