"""The likelihood of θ, its curve, and its maximum."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent._util.memory import DEFAULT_GB
from coalescent.engines import Engine, Sampled, Settings, choose_engine, record
from coalescent.engines.importance.curves import Estimates
from coalescent.engines.importance.proposals import Method
from coalescent.engines.importance.runs import Progress
from coalescent.engines.peak import interval_drop
from coalescent.errors import InputError
from coalescent.inference.correction import Correction, corrected
from coalescent.inference.fit import Fit
from coalescent.inference.growth import joint_fit
from coalescent.inference.results import Likelihood, LikelihoodCurve
from coalescent.models.grids import checked_theta, checked_thetas, grid_points
from coalescent.samples.data import Data, checked_data
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample


def likelihood(
    sample: Data | Loci,
    theta: float,
    *,
    growth: float = 0.0,
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    max_memory: float = DEFAULT_GB,
    callback: Callable[[Progress], object] | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Likelihood:
    """The log-likelihood of ``theta``. With an unknown root it is summed over all roots.

    Parameters
    ----------
    sample
        A `Sample`, for the infinite-sites model, or `AlleleCounts`, for infinite alleles. Or several
        of them, as a list or as `Loci`; the budget and the standard error are then those of each.
    theta
        4Nμ for the whole locus, as for ``ms -t``.
    growth
        The exponential growth rate per 4N generations, as for ``ms -G``. N and θ are those of the present.
    method
        ``"auto"`` is ``"exact"`` where that is about as quick as ``"mean-field"``. The step rules are
        ``"egt"``, ``"sd"``, ``"huw"``, ``"singleton"``, an `ExactSteps`, and any function from `Moves` to
        their weights.
    draws, seconds
        Stop at whichever comes first. The call then always returns, with ``reliable`` false if the weights
        cannot be trusted.
    standard_error
        Otherwise, draw until the Monte Carlo error is this small (0.01 by default) and can be believed.
    max_memory
        The GB beyond which the exact method is refused, with `TooLargeError`.
    callback
        Is called with the `Progress` so far, several times a second. The result keeps it as ``trace``.
    random_seed, num_threads
        By default a fresh seed and every core. Unless ``seconds`` ends the run, a seed gives the same bits on
        any number of threads.

    Raises
    ------
    UnreliableError
        If neither ``draws`` nor ``seconds`` is given and no trustworthy estimate is within reach.
    """
    theta = checked_theta(theta)
    settings = Settings.checked(
        method, draws, seconds, standard_error, max_memory, random_seed, num_threads, growth
    )
    sample = checked_data(sample, loci=True)
    return likelihood_from(sample, theta, choose_engine(sample, settings, np.array([theta]), callback))


def likelihood_from(sample: Data | Loci, theta: float, engine: Engine) -> Likelihood:
    at = engine.curve(np.array([theta]))
    return Likelihood(
        theta=theta,
        trace=engine.trace,
        log_likelihood=float(at.log_likelihood[0]),
        standard_error=float(at.standard_error[0]),
        ess=float(at.ess[0]),
        **record(sample, engine.work()),
    )


def likelihood_curve(
    sample: Data | Loci,
    thetas: ArrayLike,
    *,
    growth: float = 0.0,
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    max_memory: float = DEFAULT_GB,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> LikelihoodCurve:
    """The log-likelihood at each of ``thetas``. The options are those of `likelihood`.

    One set of draws is reweighted to all the θ that it serves well, and others are drawn for the rest.
    ``draws`` and ``seconds`` are totals over all sets.
    """
    points = checked_thetas(thetas)
    settings = Settings.checked(
        method, draws, seconds, standard_error, max_memory, random_seed, num_threads, growth
    )
    sample = checked_data(sample, loci=True)
    engine = choose_engine(sample, settings, points)
    return LikelihoodCurve.of(points, _estimate_in_order(engine, points), record(sample, engine.work()))


def mle(
    sample: Data | Loci,
    *,
    growth: float = 0.0,
    fit_growth: bool = False,
    level: float = 0.95,
    grid: Sequence[float] | None = None,
    correct: bool = True,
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
    level = positive_number("the level", level, below=1)
    points = None if grid is None else grid_points(grid)
    settings = Settings.checked(
        method, draws, seconds, standard_error, max_memory, random_seed, num_threads, growth
    )
    sample = checked_data(sample, loci=True)
    if fit_growth:
        if grid is not None:
            raise InputError(
                "with growth fitted, the likelihood on a grid is a surface; see likelihood_surface"
            )
        return corrected(partial(joint_fit, level=level), sample, settings, "growth", correct)
    fit = corrected(partial(_fit, level=level, points=points), sample, settings, "θ", correct)
    if isinstance(sample, Sample) and sample.treatment.warned:
        dropped = Sampled(sample.with_options(conflicts="drop"), replace(settings, method="mean-field"))
        return replace(fit, theta_dropped=dropped.guess()[0])
    return fit


def _fit(
    data: Data | Loci, settings: Settings, correction: Correction, *, level: float, points: Floats | None
) -> Fit:
    engine, drop = choose_engine(data, settings, None), interval_drop(level)
    peak, thetas, estimates = engine.peak(drop, share=1.0 if points is None else 0.5)
    error = float(np.interp(peak.theta, thetas, estimates.standard_error))
    if points is not None:
        thetas, estimates = points, _estimate_in_order(engine, points)
    fields = record(data, engine.work())
    return Fit(
        theta=peak.theta,
        interval=peak.widened(correction.theta_sd, drop),
        level=level,
        theta_error=peak.theta_error,
        log_likelihood=peak.log_likelihood,
        standard_error=error,
        curve=LikelihoodCurve.of(thetas, estimates, fields),
        on_grid=points is not None,
        **fields,
    )


def _estimate_in_order(engine: Engine, thetas: Floats) -> Estimates:
    distinct, places = np.unique(thetas, return_inverse=True)
    return Estimates(*(row[places] for row in vars(engine.curve(distinct)).values()))
