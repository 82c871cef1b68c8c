"""Turns draws of the parameters into rows of statistics. A simulator can be sent to a worker."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.wording import listed
from coalescent.abc.models.prior import Support, stream
from coalescent.errors import InputError
from coalescent.models.expressions import check_requirements, evaluate, name_blanks
from coalescent.models.ms_command import MsCommand
from coalescent.samples.sample import Sample
from coalescent.simulation.replicates import fixed_simulator
from coalescent.simulation.statistics import choose, summarise


@dataclass(frozen=True)
class MsLoci:
    """Simulates independent loci that share each draw. Each locus is an ``ms`` line with blanks."""

    lines: list[str]
    kinds: list[str]
    demes: list[str] | None
    requirements: list[str]

    def commands(self) -> list[MsCommand]:
        return [_compile(line)[0] for line in self.lines]

    def samples(self) -> list[list[int]]:
        """Returns the sample size in each deme, for each locus."""
        return [fixed_simulator(command, 0)[1] for command in self.commands()]

    def recombines(self, locus: int) -> bool:
        """Tells whether any draw may have crossover or gene conversion at that locus."""
        rates = map(_compile(self.lines[locus])[0].value_of, ("-r", "-c"))
        return any(rate.startswith("{") or float(rate) > 0 for rate in rates if rate)

    def groups(self) -> dict[str, list[str]]:
        """Returns the columns of each kind of statistic."""
        sizes = self.samples()[0]
        return {kind: self.columns(choose(sizes, [kind]).names) for kind in self.kinds}

    def columns(self, names: list[str]) -> list[str]:
        return names if len(self.lines) == 1 else [*names, *(f"{name}_var" for name in names)]

    def run(
        self, support: Support, draws: Floats, seed: int, family: int, first: int, threads: int
    ) -> tuple[list[str], Floats]:
        values, count = support.named(draws), len(draws)
        check_requirements(self.requirements, values, count)
        over, names = OverLoci(), None
        for locus, line in enumerate(self.lines):
            command, blanks = _compile(line)
            simulator, sizes = fixed_simulator(command, seed, family << 32 | locus)
            chosen = choose(sizes, self.kinds)
            if (names := names or chosen.names) != chosen.names:
                raise InputError(
                    "the sample sizes give the loci different statistics; choose ones they share"
                )
            given = [evaluate(blanks[name], values, count) for name in simulator.parameters]
            over.add(
                simulator.statistics(first, np.column_stack([np.empty((count, 0)), *given]), chosen, threads)
            )
        return self.columns(names or []), over.result()

    def record(self) -> dict[str, Any]:
        return {"loci": asdict(self)}


class OverLoci:
    """Gathers the statistics of one locus, or their means and variances over several, by Welford's method."""

    count = 0

    def add(self, values: Floats) -> None:
        self.count += 1
        if self.count == 1:
            self.mean, self.squares = values, np.zeros(1)
            return
        with np.errstate(invalid="ignore"):
            step = values - self.mean
            self.mean = self.mean + step / self.count
            self.squares = self.squares + step * (values - self.mean)

    def result(self) -> Floats:
        return self.mean if self.count == 1 else np.hstack([self.mean, self.squares / (self.count - 1)])


@lru_cache(maxsize=4096)
def _compile(line: str) -> tuple[MsCommand, dict[str, str]]:
    """Returns a line's command, and the expression for each of its parameters."""
    named, blanks = name_blanks(line)
    return MsCommand.parse(named.split()), blanks


@dataclass(frozen=True)
class Function:
    """Calls a model that is written in Python, once for each draw."""

    function: Callable[..., Any]
    kinds: list[str] | None

    def groups(self) -> dict[str, list[str]]:
        return {}

    def run(
        self, support: Support, draws: Floats, seed: int, family: int, first: int, threads: int
    ) -> tuple[list[str], Floats]:
        signature = inspect.signature(self.function)
        takes_all = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
        wanted = [name for name in support.names if takes_all or name in signature.parameters]
        seeded = "rng" in signature.parameters
        try:
            signature.bind(**dict.fromkeys([*wanted, "rng"] if seeded else wanted))
        except TypeError as error:
            raise InputError(
                f"the function must take parameters by name ({listed(support.names)}): {error}"
            ) from None
        values = support.named(draws)
        columns = {name: values[name].tolist() for name in wanted}
        for name in set(wanted).intersection(support.discrete):
            columns[name] = [int(value) if value.is_integer() else value for value in columns[name]]
        rows: list[dict[str, float]] = []
        for row in range(len(draws)):
            given = {name: column[row] for name, column in columns.items()}
            if seeded:
                given["rng"] = stream(seed, family, 1, first + row)
            rows.append(self._named(self.function(**given)))
            if rows[-1].keys() != rows[0].keys():
                raise InputError("the function must return the same statistics for every draw")
        return list(rows[0]), np.array([[row[name] for name in rows[0]] for row in rows])

    def _named(self, result: Any) -> dict[str, float]:
        if isinstance(result, Sample):
            return summarise(result, self.kinds, split=None)
        try:
            if isinstance(result, Mapping):
                return {str(name): float(value) for name, value in result.items()}
            return {f"s{place}": float(value) for place, value in enumerate(np.ravel(result), 1)}
        except (TypeError, ValueError):
            raise InputError(
                "the function must return a number, a list or dictionary of them, or a Sample"
            ) from None

    def record(self) -> dict[str, Any]:
        try:
            source = hashlib.sha256(inspect.getsource(self.function).encode()).hexdigest()
        except (OSError, TypeError):
            source = None
        name = getattr(self.function, "__qualname__", type(self.function).__name__)
        return {"function": {"name": name, "source_sha256": source, "kinds": self.kinds}}
