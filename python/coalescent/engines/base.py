"""What the analyses ask of a way to compute a likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number, resolve_seed, resolve_threads
from coalescent.engines.importance.curves import Estimates
from coalescent.engines.importance.proposals import Method, checked_method
from coalescent.engines.importance.runs import Budget, Progress
from coalescent.engines.peak import Peak
from coalescent.models.grids import checked_growth
from coalescent.samples.data import Data, describe, num_mutations
from coalescent.samples.loci import Loci


@dataclass(frozen=True)
class Settings:
    method: Method
    budget: Budget
    max_memory: float
    seed: int
    threads: int
    growth: float
    # The result is only shown beside another, so it may be coarse.
    aside: bool = False

    def fork(self, index: int) -> "Settings":
        """For one of several independent parts of a job."""
        return replace(
            self, seed=int(np.random.SeedSequence([self.seed, index]).generate_state(1, np.uint64)[0])
        )

    @staticmethod
    def checked(
        method: Method,
        draws: int | None,
        seconds: float | None,
        standard_error: float | None,
        max_memory: float,
        random_seed: int | None,
        num_threads: int | None,
        growth: float = 0.0,
    ) -> "Settings":
        budget, memory = (
            Budget.checked(draws, seconds, standard_error),
            positive_number("the memory limit", max_memory),
        )
        return Settings(
            checked_method(method),
            budget,
            memory,
            resolve_seed(random_seed),
            resolve_threads(num_threads),
            checked_growth(growth),
        )


class Engine(Protocol):
    @property
    def trace(self) -> tuple[Progress, ...]:
        """How the latest estimate came about."""

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        """The log-likelihood at distinct, increasing θ. If they are ``near``, one set of draws is
        to serve.
        """

    def guess(self) -> tuple[float, float]:
        """Roughly the maximum, and its sd in ln θ."""

    def peak(self, drop: float, share: float) -> tuple[Peak, Floats, Estimates]:
        """The maximum and the interval within ``drop`` of it, with a curve around them.

        It may spend that ``share`` of the draws or seconds that were given.
        """

    def work(self) -> dict[str, Any]:
        """The fields of a `Result` that describe the work so far; ``notes`` are its reasons for doubt."""


def total_work(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The work of several engines as one, with the first reason for doubt."""
    sums = {name: sum(part[name] for part in parts) for name in ("draws", "seconds", "setup_seconds")}
    methods = " and ".join(sorted({name for part in parts for name in part["method"].split(" and ")}))
    return (
        parts[0]
        | sums
        | {"method": methods, "notes": tuple(note for part in parts for note in part["notes"])[:1]}
    )


def record(data: Data | Loci, work: dict[str, Any], doubts: tuple[str, ...] = ()) -> dict[str, Any]:
    """The fields that every `Result` has."""
    about, doubts = describe(data), doubts + work["notes"]
    return work | about | {"reliable": about["reliable"] and not doubts, "notes": doubts + about["notes"]}


def watterson(data: Data | Loci, growth: float = 0.0) -> tuple[float, float]:
    """Watterson's estimate, as a first guess, and about its sd in ln θ."""
    total = squares = 0.0
    for sample, rate in (
        zip(data.samples, data.rates, strict=True) if isinstance(data, Loci) else [(data, 1.0)]
    ):
        shrinking = _tree_length(sample.n, growth) / _tree_length(sample.n, 0.0) if growth else 1.0
        # Later terms change a guess too little to be worth their memory.
        terms = rate * shrinking / np.arange(1, min(sample.n, 10**6))
        total, squares = total + float(terms.sum()), squares + shrinking * float(terms @ terms)
    mutations = num_mutations(data)
    return mutations / total, float(np.sqrt(1 / max(mutations, 1) + squares / total**2))


def _tree_length(n: int, growth: float) -> float:
    """Roughly, with the number of lineages falling at its mean rate."""
    hazards = np.geomspace(1e-3 / n, 10, 200)
    times = np.log1p(growth * hazards) / growth if growth else hazards
    return float(np.trapezoid(n / (n - (n - 1) * np.exp(-hazards)) - 1, times))
