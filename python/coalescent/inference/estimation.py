"""`mle`: the maximum-likelihood estimate of θ, and of growth."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent._util.memory import DEFAULT_GB
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.importance.engine import Sampled
from coalescent.engines.methods import Method
from coalescent.engines.options import RunOptions
from coalescent.errors import InputError
from coalescent.inference.correction import Correction, corrected
from coalescent.inference.fit import Fit
from coalescent.inference.growth import joint_fit
from coalescent.inference.guards import checked_sample
from coalescent.inference.likelihoods import LikelihoodCurve, estimate_in_order
from coalescent.inference.maximum import interval_drop, maximise, upper_limit
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.models.grids import grid_points
from coalescent.models.model import Model
from coalescent.samples.data import Data, num_mutations
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample


def mle(
    sample: Data | Loci,
    *,
    growth: float = 0.0,
    fit_growth: bool = False,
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
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Fit:
    """The maximum-likelihood estimate of θ, with its likelihood-ratio interval at the given ``level``.

    No range is needed. ``grid=(minimum, maximum, step)`` sets the θ of the result's ``curve``; the estimate
    and its interval are not confined to it. With ``fit_growth`` the growth rate is estimated too, the result
    is a `GrowthFit`, and the budget is that of each run. Where sites were split, the estimates allow for
    hidden mutations unless ``correct`` is false. The other options are those of `likelihood`.
    """
    options = RunOptions.checked(
        method=method,
        draws=draws,
        seconds=seconds,
        standard_error=standard_error,
        max_memory=max_memory,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    level = positive_number("the level", level, below=1)
    points = None if grid is None else grid_points(grid)
    model, data = (
        Model.checked(growth=growth, fit_growth=fit_growth),
        checked_sample(sample, pool=pool, random_sample=random_sample),
    )
    if fit_growth:
        if grid is not None:
            raise InputError(
                "with growth fitted, the likelihood on a grid is a surface; see likelihood_surface"
            )
        return corrected(partial(joint_fit, model=model, level=level), data, options, "growth", correct)
    fit = corrected(partial(_fit, model=model, level=level, points=points), data, options, "θ", correct)
    if isinstance(data, Sample) and data.treatment.warned:
        dropped = Sampled(data.with_options(conflicts="drop"), model, replace(options, method="mean-field"))
        return replace(fit, theta_dropped=dropped.guess()[0])
    return fit


def _fit(
    data: Data | Loci,
    options: RunOptions,
    correction: Correction,
    *,
    model: Model,
    level: float,
    points: Floats | None,
) -> Fit:
    engine, drop = choose_engine(data, model, options, Need.MAXIMUM), interval_drop(level)
    if num_mutations(data):
        scan = maximise(engine.scanner(drop, share=1.0 if points is None else 0.5))
    else:
        scan = upper_limit(engine, drop)
    thetas, estimates = (
        (scan.thetas, scan.estimates) if points is None else (points, estimate_in_order(engine, points))
    )
    provenance = Provenance(DataSummary.of(data), model, options, engine.work)
    return Fit(
        theta=scan.theta,
        interval=correction.theta_interval(scan.best, scan.ends, correction.theta_sd, drop),
        level=level,
        theta_error=scan.theta * scan.best_error,
        log_likelihood=scan.log_likelihood,
        standard_error=float(np.interp(scan.theta, scan.thetas, scan.estimates.standard_error)),
        curve=LikelihoodCurve.of(thetas, estimates, provenance),
        on_grid=points is not None,
        _provenance=provenance,
    )
