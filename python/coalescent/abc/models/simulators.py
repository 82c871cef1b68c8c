"""From draws of the parameters to rows of statistics. These hold only text, so that workers can
be sent them.
"""

import hashlib
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.wording import listed
from coalescent.abc.models.prior import Support, stream
from coalescent.errors import InputError
from coalescent.models.expressions import BLANK, evaluate, names_in
from coalescent.models.ms_command import MsCommand
from coalescent.samples.sample import Sample
from coalescent.simulation.replicates import fixed_simulator
from coalescent.simulation.statistics import choose, summarise


@dataclass(frozen=True)
class MsLoci:
    """Independent loci that share each draw, each an ``ms`` line with blanks."""

    lines: list[str]
    kinds: list[str]
    demes: list[str] | None
    requirements: list[str]

    def samples(self) -> list[list[int]]:
        """The sample size in each deme, for each locus."""
        return [_compile(line, 0, 0)[1] for line in self.lines]

    def groups(self) -> dict[str, list[str]]:
        """The columns of each kind of statistic."""
        sizes = self.samples()[0]
        return {kind: self.columns(choose(sizes, [kind]).names) for kind in self.kinds}

    def columns(self, names: list[str]) -> list[str]:
        return names if len(self.lines) == 1 else [*names, *(f"{name}_var" for name in names)]

    def run(
        self, support: Support, draws: Floats, seed: int, family: int, first: int, threads: int
    ) -> tuple[list[str], Floats]:
        values, count = support.named(draws), len(draws)
        for text in self.requirements:
            if not evaluate(text, values, count).all():
                raise InputError(
                    f"the demes model needs {text}, which the priors can break; add a constraint"
                )
        over, names = OverLoci(), None
        for locus, line in enumerate(self.lines):
            simulator, sizes, blanks = _compile(line, seed, family << 32 | locus)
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
    """The statistics of one locus, or their means and then their variances over several
    (Welford's method).
    """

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


def _compile(line: str, seed: int, family: int) -> tuple[_core.Simulator, list[int], dict[str, str]]:
    """The simulator, its sample sizes, and the expression for each of its parameters."""
    blanks: dict[str, str] = {}

    def rename(blank: re.Match[str]) -> str:
        text = blank[1].strip()
        if not names_in(text):
            return repr(float(evaluate(text, {}, 1)[0])).removesuffix(".0")
        name = text if text.isascii() and text.isidentifier() else f"expression_{len(blanks) + 1}"
        blanks[name] = text
        return f"{{{name}}}"

    return *fixed_simulator(MsCommand.parse(BLANK.sub(rename, line).split()), seed, family), blanks


@dataclass(frozen=True)
class Function:
    """A model written in Python, called once for each draw."""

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
            signature.bind(**dict.fromkeys([*wanted, *["rng"] * seeded]))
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
            return summarise(result, self.kinds)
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
