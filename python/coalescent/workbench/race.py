"""Proposals compared on equal terms."""

import math
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.digits import columns, significant, with_error
from coalescent._util.memory import DEFAULT_GB, GB
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.exact.engine import Exact
from coalescent.engines.methods import Method, checked_method, is_step_rule, name_of
from coalescent.engines.options import Progress, RunOptions
from coalescent.engines.processes.law import has_process
from coalescent.errors import InputError
from coalescent.inference.assumptions import checked_model, model_lines
from coalescent.inference.likelihoods import Likelihood, likelihood_at
from coalescent.inference.provenance import DataSummary
from coalescent.models.demography import Populations
from coalescent.models.grids import checked_theta
from coalescent.models.model import Model
from coalescent.models.process import Process
from coalescent.results.display import Displayed
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data, checked_data

CONTENDERS = ("egt", "sd", "huw", "singleton", "mean-field")
# The exact value is computed unasked if it takes no more than this, on one core.
EXACT_SECONDS = 20

Methods = Sequence[Method] | Mapping[str, Method]


@dataclass(frozen=True, eq=False)
class Race(Displayed):
    """Each proposal's `Likelihood`, by name, with the ``exact`` log-likelihood if it is known."""

    theta: float
    exact: float | None
    results: dict[str, Likelihood]
    random_seed: int
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> Likelihood:
        return self.results[name]

    def __iter__(self) -> Iterator[Likelihood]:
        return iter(self.results.values())

    def summary(self) -> str:
        rows = [["method", "log-likelihood", "less exact", "draws", "ESS", "seconds", "ESS/s", ""]]
        for name, result in self.results.items():
            rows.append(
                [
                    name,
                    with_error(result.log_likelihood, result.standard_error),
                    "?" if self.exact is None else f"{result.log_likelihood - self.exact:+.3f}",
                    f"{result.draws:,}",
                    *map(
                        significant,
                        (result.ess, result.seconds + result.setup_seconds, result.ess_per_second),
                    ),
                    "" if result.reliable else "UNRELIABLE",
                ]
            )
        exact = "not known" if self.exact is None else f"{self.exact:.6f}"
        last = f"exact log-likelihood at θ = {self.theta:g}: {exact}; seed {self.random_seed}"
        return "\n".join([columns(rows), last, *model_lines(next(iter(self))._provenance.model)])

    def records(self) -> list[dict[str, Any]]:
        return [run.records()[0] | {"method": name} for name, run in self.results.items()]


def by_name(methods: Methods) -> dict[str, Method]:
    if isinstance(methods, str) or not isinstance(methods, Sequence | Mapping) or not methods:
        raise InputError("methods must be a list of proposals, or a dictionary of them by name")
    given = (
        methods if isinstance(methods, Mapping) else {name_of(checked_method(each)): each for each in methods}
    )
    if len(given) < len(methods):
        raise InputError("two methods have the same name; give them as a dictionary, by names of your own")
    if not all(method == "mean-field" or is_step_rule(checked_method(method)) for method in given.values()):
        raise InputError("only proposals can race; the exact value is shown beside them")
    return {str(name): checked_method(method) for name, method in given.items()}


def _suited(model: Model, alleles: bool) -> Sequence[str]:
    if has_process(model):
        return ("egt", "sd")
    return ("egt", "sd", "singleton") if alleles else CONTENDERS


def compare(
    sample: Data,
    theta: float,
    *,
    demography: Populations | None = None,
    sizes: ArrayLike | None = None,
    migration: ArrayLike | str | None = None,
    population_order: Sequence[str] | None = None,
    process: Process | None = None,
    methods: Methods | None = None,
    draws: int | None = None,
    seconds: float | None = None,
    exact: float | bool | None = None,
    max_memory: float = DEFAULT_GB,
    log_weights: bool = False,
    callback: Callable[[str, Progress], object] | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Race:
    """Runs each proposal in turn, with equal ``draws`` or equal ``seconds`` (1 by default), set-up included.

    Parameters
    ----------
    methods
        A list, or a dictionary by name. By default every built-in proposal that suits the data.
    exact
        The exact log-likelihood, True to compute it, or False to do without. By default it is computed where
        that takes seconds.
    callback
        Is called with a method's name and its `Progress` as it runs.

    The model's keywords and ``log_weights`` are those of `likelihood`.
    """
    theta, alleles = checked_theta(theta), isinstance(checked_data(sample), AlleleCounts)
    model = checked_model(
        sample,
        demography=demography,
        sizes=sizes,
        migration=migration,
        population_order=population_order,
        process=process,
    )
    if demography is not None and not isinstance(demography, Populations):
        raise InputError(
            "proposals race in one population of constant size, or under Populations or a process"
        )
    contenders = by_name(_suited(model, alleles) if methods is None else methods)
    seconds = 1.0 if draws is None and seconds is None else seconds
    options = RunOptions.checked(
        draws=draws, seconds=seconds, max_memory=max_memory, random_seed=random_seed, num_threads=num_threads
    )
    options = replace(options, budget=replace(options.budget, counts_setup=True))
    # A method that cannot run is refused before any other has spent its time.
    for method in contenders.values():
        choose_engine(sample, model, replace(options, method=method), Need.WEIGHTS)
    if exact is None or exact is True:
        engine = Exact(sample, options, model)
        cheap = engine.predicted_seconds(1) < EXACT_SECONDS and engine.bytes < options.max_memory_gb * GB
        exact = float(engine.curve(np.array([theta])).log_likelihood[0]) if exact or cheap else False
    if not isinstance(exact, numbers.Real) or not math.isfinite(exact):
        raise InputError(f"exact must be a log-likelihood, True or False, not {exact!r}")
    results = {}
    for name, method in contenders.items():
        own = replace(options, method=method, callback=callback and partial(callback, name))
        results[name] = likelihood_at(sample, theta, model, own, log_weights)
    return Race(
        theta, None if exact is False else float(exact), results, options.seed, DataSummary.of(sample).notes
    )
