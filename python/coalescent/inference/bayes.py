"""The posterior of θ, from the likelihood curve and a prior."""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent._util.digits import significant
from coalescent._util.files import PathLike
from coalescent._util.memory import DEFAULT_GB
from coalescent.engines.choice import Need, choose_engine, choose_method
from coalescent.engines.finite_sites import run_chain
from coalescent.engines.mcmc import LogPrior
from coalescent.engines.methods import Method
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import LikelihoodEngine
from coalescent.errors import InputError
from coalescent.inference.clock import Rate
from coalescent.inference.conditional import Conditional
from coalescent.inference.correction import Corrected
from coalescent.inference.dating import rate_prior, with_clock
from coalescent.inference.guards import checked_sample
from coalescent.inference.priors import Prior, ThetaPrior, integrate
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.models.demography import Demography
from coalescent.models.model import Model
from coalescent.samples.data import Data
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
            *self._clock(),
        ]


def posterior(
    sample: Data | Loci,
    prior: Prior | None = None,
    *,
    growth: float = 0.0,
    demography: Demography | PathLike | None = None,
    mutation_rate: Rate | None = None,
    site_mutation_rate: Rate | None = None,
    level: float = 0.95,
    correct: bool = True,
    inheritance: str | None = None,
    pool: bool = False,
    random_sample: bool = False,
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    max_memory: float = DEFAULT_GB,
    trace: PathLike | None = None,
    force: bool = False,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Posterior:
    """The posterior of θ. ``prior`` is a frozen ``scipy.stats`` distribution, by default the density 1/θ.

    A mutation rate serves only to use sampling dates. The other options are those of `mle`.
    """
    level = positive_number("the level", level, below=1)
    options = RunOptions.checked(
        method=method,
        draws=draws,
        seconds=seconds,
        standard_error=standard_error,
        max_memory=max_memory,
        correct=correct,
        trace=trace,
        force=force,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    data = checked_sample(sample, inheritance=inheritance, pool=pool, random_sample=random_sample)
    data, clock = with_clock(data, mutation_rate=mutation_rate, site_mutation_rate=site_mutation_rate)
    rate = rate_prior(data, clock)
    if clock and not rate:
        raise InputError("without sampling dates, a mutation rate does not bear on θ; leave it out")
    return _posterior(data, Model.checked(growth=growth, demography=demography), prior, rate, level, options)


def _posterior(
    data: Data | Loci,
    model: Model,
    given: Prior | None,
    rate: LogPrior | None,
    level: float,
    options: RunOptions,
) -> Posterior:
    run = None
    method, reasons = choose_method(data, model, options, Need.POSTERIOR)
    if method == "mcmc":
        run = run_chain(data, model, options, theta=ThetaPrior(given, varies=True).table(), rate=rate)
        engine: LikelihoodEngine = Conditional(run)
        summary = DataSummary.of_run(data, run)
    else:
        if options.budget.is_fixed and options.correct:
            raise InputError("a posterior draws until its curve is known; set the standard error instead")
        engine, summary = choose_engine(data, model, options, Need.POSTERIOR), DataSummary.of(data)
    prior = ThetaPrior(given, run.rules_out_zero if run else summary.mutations > 0)
    found = integrate(engine, prior)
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
        prior=str(prior),
        theta=theta[::10],
        density=density[::10],
        _run=run,
        _analyse=partial(_posterior, data, model, given, rate, level),
        _provenance=Provenance(summary, model, options, engine.work, found.doubts, reasons),
    )
