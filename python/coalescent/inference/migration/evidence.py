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


@dataclass(frozen=True)
class GeneFlow:
    """The Bayes factor of gene flow against none, and the ``probability`` if both were equally likely before.

    Where the chains hardly ever met genealogies without a migrant, both are only a lower bound.
    """

    bayes_factor: float
    probability: float
    is_lower_bound: bool
    supported: bool

    @classmethod
    def of(cls, draws: StructuredDraws, pattern: Pattern, prior: ShownPrior) -> Self:
        """Genealogies without a migrant belong to both models. There the density without gene flow is that
        with it, over the prior chance of no migrant; so that ratio's mean is the inverse of the Bayes factor.
        """
        from scipy.special import gammaincc

        recorded, (logs, mass) = draws.recorded, prior.grid(300)
        migrations, per_theta = recorded.others["migrations"], recorded.lengths / recorded.thetas[:-1]
        # The migrations that each flow leads one to expect, for each unit of its 4Nm.
        exposures = np.array([sum(per_theta[deme] for _, deme in routes) for routes in pattern.flows]) + 1e-12
        knots = np.linspace(np.log(exposures.min()), np.log(exposures.max()), 200)
        log_chances = np.log(np.exp(-np.exp(knots[:, None] + logs)) @ mass + 1e-100)
        ratios = np.exp(-np.interp(np.log(exposures), knots, log_chances).sum(axis=0))
        against = float(np.mean(ratios * (migrations == 0)))
        # Counts of migrants below all that were seen fit badly, and none fits no better than they do.
        typical = np.median(exposures[:, migrations <= np.quantile(migrations, 0.05)], axis=1)
        expected = reduce(np.add.outer, (exposure * np.exp(logs) for exposure in typical))
        fewer = np.sum(
            gammaincc(max(migrations.min(), 1), expected) * reduce(np.multiply.outer, [mass] * len(typical))
        )
        least = UNSEEN / max(draws.diagnoses["migrations"].ess, 1) / max(float(fewer), 1e-100)
        factor = 1 / max(against, least)
        return cls(factor, factor / (1 + factor), against < least, factor >= SUPPORTING_FACTOR)

    def __str__(self) -> str:
        verdict = "supported" if self.supported else "undecided" if self.is_lower_bound else "not supported"
        bound = "at least " * self.is_lower_bound
        return f"{verdict}, with a Bayes factor of {bound}{significant(self.bayes_factor, 2)} against none"
