"""The likelihood of one θ, and its curve over many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent._util.checks import truth
from coalescent._util.digits import columns, with_error
from coalescent._util.memory import DEFAULT_GB, allowance
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.methods import Method
from coalescent.engines.options import Progress, RunOptions
from coalescent.engines.protocols import Estimates, LikelihoodEngine
from coalescent.errors import InputError
from coalescent.inference.assumptions import checked_model, model_figures, model_lines
from coalescent.inference.guards import on_one_genealogy
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.inference.results import Result
from coalescent.models.demography import Demography
from coalescent.models.grids import checked_theta, checked_thetas
from coalescent.models.model import Model
from coalescent.models.process import Process
from coalescent.results.display import by_row, plain
from coalescent.samples.data import Data
from coalescent.samples.loci import Loci


@dataclass(frozen=True, kw_only=True, eq=False)
class Likelihood(Result):
    """The natural log of the likelihood of one θ.

    ``standard_error`` is its Monte Carlo error and ``ess`` the effective sample size: 0 and infinite if
    exact.
    """

    theta: float
    log_likelihood: float
    standard_error: float
    ess: float
    trace: tuple[Progress, ...] = field(repr=False)
    _log_weights: Floats | None = field(default=None, repr=False)

    @property
    def log_weights(self) -> Floats:
        """The log of each draw's importance weight. The weights' mean is the likelihood."""
        if self._log_weights is None:
            raise InputError("the weights were not kept; ask for them with log_weights=True")
        return self._log_weights

    @property
    def ess_per_second(self) -> float:
        """With the set-up counted."""
        return self.ess / (self.seconds + self.setup_seconds)

    def _figures(self) -> dict[str, Any]:
        speed = {"ess_per_second": plain(self.ess_per_second)}
        return super()._figures() | speed | model_figures(self._provenance.model)

    def _answer(self) -> list[str]:
        value = with_error(self.log_likelihood, self.standard_error)
        ess = f" (effective sample size {self.ess:,.0f})" if self.draws else ""
        return [f"log-likelihood {value} at θ = {self.theta:g}{ess}", *model_lines(self._provenance.model)]


@dataclass(frozen=True, kw_only=True, eq=False)
class LikelihoodCurve(Result):
    """The fields of `Likelihood`, as arrays over θ."""

    theta: Floats
    log_likelihood: Floats
    standard_error: Floats
    ess: Floats

    @classmethod
    def of(cls, thetas: Floats, at: Estimates, provenance: Provenance) -> Self:
        return cls(
            theta=thetas,
            log_likelihood=at.log_likelihood,
            standard_error=at.standard_error,
            ess=at.ess,
            _provenance=provenance,
        )

    def _figures(self) -> dict[str, Any]:
        return super()._figures() | model_figures(self._provenance.model)

    def _answer(self) -> list[str]:
        return [self.table(), *model_lines(self._provenance.model)]

    def table(self) -> str:
        points = zip(self.theta, self.log_likelihood, self.standard_error, self.ess, strict=True)
        rows = [["θ", "log-likelihood", "ESS"]]
        rows += [
            [f"{theta:g}", with_error(value, error), f"{ess:,.0f}"] for theta, value, error, ess in points
        ]
        return columns(rows if self.draws else [row[:2] for row in rows])

    def records(self) -> list[dict[str, Any]]:
        return by_row(
            theta=self.theta,
            log_likelihood=self.log_likelihood,
            standard_error=self.standard_error,
            ess=self.ess,
        )


def likelihood(
    sample: Data | Loci,
    theta: float,
    *,
    growth: float = 0.0,
    demography: Demography | None = None,
    sizes: ArrayLike | None = None,
    migration: ArrayLike | str | None = None,
    population_order: Sequence[str] | None = None,
    process: Process | None = None,
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    max_memory: float = DEFAULT_GB,
    log_weights: bool = False,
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
    demography
        The history as one value, such as `Populations`.
    sizes, migration, population_order
        Short for ``demography=Populations(sizes, migration, population_order)``. The sizes are all 1 by
        default, and the matrix may be text as for ``ms -ma``, such as ``"x 0.6 1 x"``. Without an order,
        demes go by their numbers if the labels are such, and otherwise as the labels first appear.
    process
        A `Process`: a model of your own. It and `Populations` take the methods ``"exact"``, ``"egt"``,
        ``"sd"`` and a function.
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
    log_weights
        Whether the result keeps the log weight of every draw, as ``log_weights``. ``"auto"`` then samples.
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
    options = RunOptions.checked(
        method=method,
        draws=draws,
        seconds=seconds,
        standard_error=standard_error,
        max_memory=max_memory,
        random_seed=random_seed,
        num_threads=num_threads,
        callback=callback,
    )
    data = on_one_genealogy(sample)
    model = checked_model(
        data,
        growth=growth,
        demography=demography,
        sizes=sizes,
        migration=migration,
        population_order=population_order,
        process=process,
    )
    return likelihood_at(data, checked_theta(theta), model, options, log_weights)


def likelihood_at(
    data: Data | Loci, theta: float, model: Model, options: RunOptions, log_weights: bool = False
) -> Likelihood:
    engine: LikelihoodEngine
    if not truth("log_weights", log_weights):
        engine = choose_engine(data, model, options, Need.LIKELIHOOD, points=1)
        at, kept = engine.curve(np.array([theta])), None
    elif isinstance(data, Loci):
        raise InputError("each locus has weights of its own; ask for them one locus at a time")
    else:
        allowance(8 * (options.budget.draws or 0), options.max_memory_gb, "keeping the weights", "draw fewer")
        engine = sampled = choose_engine(data, model, options, Need.WEIGHTS)
        at, kept = sampled.weigh(theta)
    return Likelihood(
        theta=theta,
        trace=engine.trace,
        _log_weights=kept,
        log_likelihood=float(at.log_likelihood[0]),
        standard_error=float(at.standard_error[0]),
        ess=float(at.ess[0]),
        _provenance=Provenance(DataSummary.of(data), model, options, engine.work),
    )


def likelihood_curve(
    sample: Data | Loci,
    thetas: ArrayLike,
    *,
    growth: float = 0.0,
    demography: Demography | None = None,
    sizes: ArrayLike | None = None,
    migration: ArrayLike | str | None = None,
    population_order: Sequence[str] | None = None,
    process: Process | None = None,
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
    options = RunOptions.checked(
        method=method,
        draws=draws,
        seconds=seconds,
        standard_error=standard_error,
        max_memory=max_memory,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    points, data = checked_thetas(thetas), on_one_genealogy(sample)
    model = checked_model(
        data,
        growth=growth,
        demography=demography,
        sizes=sizes,
        migration=migration,
        population_order=population_order,
        process=process,
    )
    engine = choose_engine(data, model, options, Need.LIKELIHOOD, points.size)
    estimates = estimate_in_order(engine, points)
    return LikelihoodCurve.of(
        points, estimates, Provenance(DataSummary.of(data), model, options, engine.work)
    )


def estimate_in_order(engine: LikelihoodEngine, thetas: Floats) -> Estimates:
    distinct, places = np.unique(thetas, return_inverse=True)
    return Estimates(*(row[places] for row in vars(engine.curve(distinct)).values()))
