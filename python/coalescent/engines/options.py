"""How an analysis is to run: by which method, for how long, and from which seed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coalescent._util.checks import positive_number, resolve_seed, resolve_threads, truth, whole_number
from coalescent._util.files import PathLike, check_output
from coalescent._util.memory import DEFAULT_GB
from coalescent.engines.methods import Method, checked_method
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data

STANDARD_ERROR = 0.01
ROUGH_DRAWS = 2000


@dataclass(frozen=True)
class Budget:
    """When to stop drawing. With neither draws nor seconds, at the standard error."""

    draws: int | None = None
    seconds: float | None = None
    standard_error: float = STANDARD_ERROR
    # Whether the seconds include the set-up, as in a race.
    counts_setup: bool = False

    def part(self, weight: float) -> "Budget":
        """For one of several runs whose results are averaged, with this weight."""
        return replace(
            self,
            draws=self.draws and max(round(weight * self.draws), min(self.draws, 1000)),
            seconds=self.seconds and weight * self.seconds,
            standard_error=min(self.standard_error / math.sqrt(weight), max(self.standard_error, 0.07)),
        )

    @property
    def is_fixed(self) -> bool:
        return self.draws is not None or self.seconds is not None


@dataclass(frozen=True)
class Progress:
    """The estimate at some point in a run. The seconds leave out the set-up."""

    draws: int
    seconds: float
    log_likelihood: float
    standard_error: float
    ess: float


@dataclass(frozen=True)
class RunOptions:
    method: Method
    budget: Budget
    max_memory_gb: float
    seed: int
    threads: int
    callback: Callable[[Progress], object] | None = None
    # Whether to allow for mutations that cannot be seen, and where to write the chain's draws.
    correct: bool = True
    trace: PathLike | None = None

    @classmethod
    def checked(
        cls,
        *,
        method: Method = "auto",
        draws: int | None = None,
        seconds: float | None = None,
        standard_error: float | None = None,
        max_memory: float = DEFAULT_GB,
        callback: Callable[[Progress], object] | None = None,
        correct: bool = True,
        trace: PathLike | None = None,
        force: bool = False,
        random_seed: int | None = None,
        num_threads: int | None = None,
    ) -> Self:
        """The options that a public function's keywords describe."""
        if standard_error is not None and (draws is not None or seconds is not None):
            raise InputError("give either a standard error to reach, or draws or seconds to spend")
        if callback is not None and not callable(callback):
            raise InputError(f"the callback must be a function, not {callback!r}")
        budget = Budget(
            None if draws is None else whole_number("draws", draws, 1),
            None if seconds is None else positive_number("seconds", seconds),
            positive_number(
                "the standard error", STANDARD_ERROR if standard_error is None else standard_error
            ),
        )
        if trace is not None:
            check_output(trace)
            protect_data(trace, force=force)
        memory = positive_number("the memory limit", max_memory)
        seed, threads = resolve_seed(random_seed), resolve_threads(num_threads)
        return cls(
            checked_method(method), budget, memory, seed, threads, callback, truth("correct", correct), trace
        )

    def fork(self, index: int) -> Self:
        """The options for one of several independent parts of a job."""
        seed = np.random.SeedSequence([self.seed, index]).generate_state(1, np.uint64)[0]
        return replace(self, seed=int(seed), callback=None)

    def uncorrected(self) -> Self:
        """The options for a rough analysis under infinite sites, to stand beside the chain's."""
        return replace(self, method="auto", budget=Budget(draws=ROUGH_DRAWS), correct=False, trace=None)

    def part(self, weight: float) -> Self:
        """The options for a run that gets this share of the effort."""
        return replace(self, budget=self.budget.part(weight))
