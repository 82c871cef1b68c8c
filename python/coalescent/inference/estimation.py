"""`mle`: the maximum-likelihood estimate of θ, and of growth."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent._util.files import PathLike
from coalescent._util.memory import DEFAULT_GB
from coalescent.alignments.tallies import Tally
from coalescent.engines.choice import Need, choose_engine, choose_method
from coalescent.engines.finite_sites import run_chain
from coalescent.engines.importance.engine import Sampled
from coalescent.engines.mcmc import Draws, LogPrior
from coalescent.engines.mcmc.run import LEAST_ESS
from coalescent.engines.methods import Method
from coalescent.engines.options import Budget, RunOptions
from coalescent.engines.protocols import LikelihoodEngine
from coalescent.errors import InputError
from coalescent.gene_trees.fitch import needs_change
from coalescent.inference.clock import Clock, Rate
from coalescent.inference.conditional import Conditional
from coalescent.inference.dating import rate_prior, with_clock
from coalescent.inference.fit import Fit
from coalescent.inference.growth import growth_by_chain, growth_by_likelihood, require_variation
from coalescent.inference.guards import checked_source
from coalescent.inference.likelihoods import LikelihoodCurve, estimate_in_order
from coalescent.inference.maximum import interval_drop, maximise, upper_limit
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.inference.spectrum import fit_spectrum
from coalescent.models.demography import Demography
from coalescent.models.grids import grid_points
from coalescent.models.model import Model
from coalescent.results.estimates import Estimate
from coalescent.samples.data import Data, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

# A surface over θ and growth takes more draws to know than a curve does.
SURFACE_ESS = 1500


def mle(
    sample: Data | Loci | Sequence[Data] | Sequence[Tally],
    *,
    growth: float = 0.0,
    fit_growth: bool = False,
    demography: Demography | PathLike | None = None,
    mutation_rate: Rate | None = None,
    site_mutation_rate: Rate | None = None,
    generation_time: float | None = None,
    inheritance: str | None = None,
    level: float = 0.95,
    grid: Sequence[float] | None = None,
    correct: bool = True,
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
) -> Fit:
    """The maximum-likelihood estimate of θ, with its likelihood-ratio interval at the given ``level``.

    Parameters
    ----------
    sample
        As for `likelihood`, or the tallies of a whole genome that `read_tallies` gives.
    growth, demography, fit_growth
        A known exponential rate, or a known history, or the choice to estimate growth too. The result is then
        a `GrowthFit`, and under infinite sites the budget is that of each run.
    mutation_rate, site_mutation_rate, generation_time
        As for `ancestry`. With the inheritance they add the effective size. With sampling dates the rate
        is a prior, or else is estimated.
    grid
        The minimum, maximum and step of the θ in the result's ``curve``. The estimate is not confined to it.
    correct
        Whether to allow for repeated mutations and for missing bases, by the Markov chain.
    inheritance, pool, random_sample
        As for `Sample`.
    trace, force
        A file for the chain's draws, and whether it may replace a file of sequence data.

    The other options are those of `likelihood`.
    """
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
    level = positive_number("the level", level, below=1)
    points = None if grid is None else grid_points(grid)
    model = Model.checked(growth=growth, demography=demography, fit_growth=fit_growth)
    if fit_growth and grid is not None:
        raise InputError("with growth fitted, the likelihood on a grid is a surface; see likelihood_surface")
    data, clock = with_clock(
        checked_source(sample, inheritance=inheritance, pool=pool, random_sample=random_sample),
        mutation_rate=mutation_rate,
        site_mutation_rate=site_mutation_rate,
        generation_time=generation_time,
        inheritance=inheritance,
    )
    rate = rate_prior(data, clock)
    if clock and not clock.size_unit and not rate:
        raise InputError(
            "the effective size needs --inheritance, and --generation-time, which is 1 if the rate is per "
            "generation (in Python, inheritance= and generation_time=)"
        )
    fit = _estimate(data, model, level, points, rate, options)
    return _with_size(fit, clock) if clock and clock.size_unit else fit


def _with_size(fit: Fit, clock: Clock) -> Fit:
    """Adds N. The uncertainty of the rate widens its interval, as an independent error in the log."""
    if fit._run and fit.dates:
        # Dates tie θ to the rate, so N comes from their draws together.
        size = Estimate.of(fit._run.draws.scales / clock.years_per_individual, fit.level)
        return replace(
            fit, effective_size=size.median, effective_size_interval=size.interval, size_unit=clock.size_unit
        )
    data = fit._provenance.data
    logs = clock.log_locus_rates(data.length, data.analysed_share)
    per_theta = math.exp(-np.median(logs)) / clock.years_per_individual
    error = logs.std() * math.sqrt(2 * interval_drop(fit.level))
    low, high = fit.interval
    if 0 < fit.theta < math.inf:
        low = fit.theta / math.exp(math.hypot(math.log(fit.theta / low), error))
        high = fit.theta * math.exp(math.hypot(math.log(high / fit.theta), error))
    return replace(
        fit,
        effective_size=per_theta * fit.theta,
        effective_size_interval=(per_theta * low, per_theta * high),
        size_unit=clock.size_unit,
    )


def _estimate(
    data: Data | Loci | Sequence[Tally],
    model: Model,
    level: float,
    points: Floats | None,
    rate: LogPrior | None,
    options: RunOptions,
) -> Fit:
    method, reasons = choose_method(data, model, options, Need.MAXIMUM)
    if method == "spectrum" or isinstance(data, Sequence):
        composite = fit_spectrum(data, model, options, level, points=points, correct=options.correct)
        remarks = reasons + composite._provenance.remarks
        return replace(composite, _provenance=replace(composite._provenance, remarks=remarks))
    if method == "mcmc":
        if model.fit_growth:
            require_variation(any(needs_change(each.patterns.cells).any() for each in sequences_of(data)))
        run = run_chain(data, model, options, rate=rate, ess=SURFACE_ESS if model.fit_growth else LEAST_ESS)
        provenance = Provenance(DataSummary.of_run(data, run), model, options, run.work, remarks=reasons)
        if model.fit_growth:
            fit: Fit = growth_by_chain(run, provenance, level)
        else:
            rerun = partial(_draws_under, data, model, rate, options) if provenance.data.mutations else None
            fit = _fit_theta(Conditional(run, rerun), provenance, level, points)
        return replace(
            fit, log_likelihood=None, _run=run, _analyse=partial(_estimate, data, model, level, points, rate)
        )
    if model.fit_growth:
        return growth_by_likelihood(data, model, options, level)
    engine = choose_engine(data, model, options, Need.MAXIMUM)
    fit = _fit_theta(engine, Provenance(DataSummary.of(data), model, options, engine.work), level, points)
    if isinstance(data, Sample) and data.treatment.warned:
        dropped = Sampled(data.with_options(conflicts="drop"), model, replace(options, method="mean-field"))
        return replace(fit, theta_dropped=dropped.guess()[0])
    return fit


def _draws_under(
    data: Data | Loci, model: Model, rate: LogPrior | None, options: RunOptions, prior: LogPrior
) -> Draws:
    """A short run for one slope of the curve, which tells its own error."""
    options = replace(options.fork(round(1000 * abs(prior.low))), budget=Budget(draws=4000), trace=None)
    return run_chain(data, model, options, theta=prior, rate=rate).draws


def _fit_theta(engine: LikelihoodEngine, provenance: Provenance, level: float, points: Floats | None) -> Fit:
    drop = interval_drop(level)
    if isinstance(engine, Conditional) and engine.levels_off:
        scan = engine.open_scan(drop)
    elif provenance.data.mutations:
        scan = maximise(engine.scanner(drop, share=1.0 if points is None else 0.5))
    else:
        scan = upper_limit(engine, drop)
    thetas, estimates = (
        (scan.thetas, scan.estimates) if points is None else (points, estimate_in_order(engine, points))
    )
    provenance = replace(provenance, work=engine.work)
    return Fit(
        theta=scan.theta,
        interval=scan.interval,
        level=level,
        theta_error=scan.theta * scan.best_error,
        log_likelihood=scan.log_likelihood,
        standard_error=float(np.interp(scan.theta, scan.thetas, scan.estimates.standard_error)),
        curve=LikelihoodCurve.of(thetas, estimates, provenance),
        on_grid=points is not None,
        _provenance=provenance,
    )
