"""The evidence for gene flow since a split."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coalescent._util.digits import significant
from coalescent.engines.migration.chains import StructuredDraws
from coalescent.engines.migration.patterns import Pattern
from coalescent.inference.migration.priors import ShownPrior

# ``benches/migration_accuracy.py`` measures how seldom populations without gene flow reach this.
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
        recorded, (logs, mass) = draws.recorded, prior.grid()
        log_exposures = np.linspace(-25, 25, 501)
        chances = np.exp(-np.exp(log_exposures[:, None] + logs)) @ mass
        log_ratios = np.zeros(recorded.lengths.shape[1:])
        for routes in pattern.flows:
            exposure = sum(recorded.lengths[deme] / recorded.thetas[deme] for _, deme in routes)
            log_ratios -= np.interp(np.log(exposure + 1e-300), log_exposures, np.log(chances + 1e-100))
        migrations = recorded.others["migrations"]
        against = float(np.mean(np.exp(log_ratios) * (migrations == 0)))
        nearest = log_ratios[migrations <= np.quantile(migrations, 0.05)]
        least = UNSEEN * float(np.exp(np.median(nearest))) / max(draws.diagnoses["migrations"].ess, 1)
        factor = 1 / max(against, least)
        return cls(factor, factor / (1 + factor), against < least, factor >= SUPPORTING_FACTOR)

    def __str__(self) -> str:
        verdict = "supported" if self.supported else "undecided" if self.is_lower_bound else "not supported"
        bound = "at least " * self.is_lower_bound
        return f"{verdict}, with a Bayes factor of {bound}{significant(self.bayes_factor, 2)} against none"
