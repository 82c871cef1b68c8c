"""The posterior of θ, from the likelihood curve and a prior."""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent._util.digits import significant
from coalescent._util.memory import DEFAULT_GB
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.methods import Method
from coalescent.engines.options import RunOptions
from coalescent.inference.correction import Corrected, Correction, corrected
from coalescent.inference.guards import checked_sample
from coalescent.inference.priors import Prior, ThetaPrior, integrate
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.models.model import Model
from coalescent.samples.data import Data, num_mutations
from coalescent.samples.loci import Loci


@dataclass(frozen=True, kw_only=True, eq=False)
class Posterior(Corrected):
    """The posterior of θ under ``prior``, with an equal-tailed interval and the density on a grid."""

    figures = ("mean", "median", "interval")

    mean: float
    median: float
    mode: float
    sd: float
    interval: tuple[float, float]
    level: float
    prior: str
    theta: Floats = field(repr=False)
    density: Floats = field(repr=False)

    def _answer(self) -> list[str]:
        low, high = map(significant, self.interval)
        return [
            f"θ = {significant(self.median)} per locus (posterior median), {100 * self.level:g}% interval "
            f"{low} to {high}",
            f"mean {significant(self.mean)}, mode {significant(self.mode)}, sd {significant(self.sd, 2)}; "
            f"prior {self.prior}",
            *self._beside(),
        ]


def posterior(
    sample: Data | Loci,
    prior: Prior | None = None,
    *,
    growth: float = 0.0,
    level: float = 0.95,
    correct: bool = True,
    pool: bool = False,
    random_sample: bool = False,
    method: Method = "auto",
    standard_error: float | None = None,
    max_memory: float = DEFAULT_GB,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Posterior:
    """The posterior of θ. ``prior`` is a frozen ``scipy.stats`` distribution, by default the density 1/θ.

    The other options are those of `mle`.
    """
    level = positive_number("the level", level, below=1)
    options = RunOptions.checked(
        method=method,
        standard_error=standard_error,
        max_memory=max_memory,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    analysis = partial(_posterior, model=Model.checked(growth=growth), prior=prior, level=level)
    return corrected(
        analysis, checked_sample(sample, pool=pool, random_sample=random_sample), options, "θ", correct
    )


def _posterior(
    data: Data | Loci,
    options: RunOptions,
    correction: Correction,
    *,
    model: Model,
    prior: Prior | None,
    level: float,
) -> Posterior:
    engine = choose_engine(data, model, options, Need.POSTERIOR)
    law = ThetaPrior(prior, num_mutations(data) > 0)
    found = integrate(engine, law, correction.theta_sd)
    theta = np.exp(found.logs)
    mean, density = float(found.mass @ theta), found.mass / theta / (found.logs[1] - found.logs[0])
    low, median, high = found.quantiles([(1 - level) / 2, 0.5, (1 + level) / 2]).tolist()
    return Posterior(
        mean=mean,
        median=median,
        mode=float(theta[density.argmax()]),
        sd=math.sqrt(found.mass @ (theta - mean) ** 2),
        interval=(low, high),
        level=level,
        prior=str(law),
        theta=theta[::10],
        density=density[::10],
        _provenance=Provenance(DataSummary.of(data), model, options, engine.work, found.doubts),
    )
