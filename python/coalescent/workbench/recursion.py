"""The memoised recursion, open to inspection: every configuration and genealogy of a small sample."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.checks import resolve_threads
from coalescent._util.memory import DEFAULT_GB, allowance
from coalescent._util.progress import progress_bar
from coalescent.engines.processes.law import Law
from coalescent.errors import InputError
from coalescent.inference.assumptions import checked_model
from coalescent.models.grids import checked_theta
from coalescent.models.process import Process
from coalescent.results.display import Displayed
from coalescent.samples.data import Data, checked_data, models
from coalescent.samples.sample import Sample

# What Python's objects take for one configuration or move, roughly.
OBJECT_BYTES = 400


@dataclass(frozen=True)
class Configuration:
    """A state on the way from the sample to its ancestor.

    Attributes
    ----------
    counts
        Under infinite sites, (node of the gene tree, sequences) for each haplotype. Under infinite alleles,
        (copies, alleles with that many).
    level
        The events that are left to the ancestor, if its lineages merge in pairs.
    root
        The node that is the ancestor. With an unknown root, each root has configurations of its own.
    """

    counts: tuple[tuple[int, int], ...]
    level: int
    root: int

    def __str__(self) -> str:
        return "_".join(f"{label}^{number}" for label, number in self.counts)


@dataclass(frozen=True)
class Move:
    """One event, going back in time. ``label`` says where it happens, as in `Configuration.counts`."""

    source: Configuration
    target: Configuration
    label: int
    is_mutation: bool
    coefficient: float

    def __str__(self) -> str:
        size = self.source.level - self.target.level + 1
        return f"{'M' if self.is_mutation else 'C'}{self.label}{f'x{size}' if size > 2 else ''}"


@dataclass(frozen=True)
class Genealogy:
    """A path from the sample to its ancestor. Which two copies of a haplotype coalesce is not told apart."""

    moves: tuple[Move, ...]
    log_probability: float


@dataclass(frozen=True)
class Level:
    """The cache at one level: its configurations, the look-ups that found one there, and its memory."""

    level: int
    entries: int
    hits: int
    bytes: int


def _law_in_one_deme(data: Data, process: Process) -> Law:
    if not isinstance(data, Sample):
        raise InputError("a process needs sequences, under the infinite-sites model")
    law = Law(data, checked_model(data, process=process))
    if law.counts.shape[1] > 1:
        raise InputError(
            "with several demes there is no end to the genealogies; use likelihood, by the method 'exact'"
        )
    return law


class Recursion(Displayed):
    """All ancestral configurations of a `Sample` or of `AlleleCounts`.

    It refuses at once if they would take more than ``max_memory`` GB. With an unknown root, counts and sums
    are over all roots. ``process`` is a model of your own, in one deme.
    """

    def __init__(
        self,
        data: Data,
        *,
        process: Process | None = None,
        max_memory: float = DEFAULT_GB,
        num_threads: int | None = None,
    ) -> None:
        self._data, self._max_memory = checked_data(data), max_memory
        self._threads = resolve_threads(num_threads)
        self._law = None if process is None else _law_in_one_deme(data, process)
        # A process's graphs hold its coefficients at one θ.
        self._theta = 1.0
        sizes = [_core.graph_size(model) for model in self._models(self._theta)]
        number, self._bytes = (sum(column) for column in zip(*sizes, strict=True))
        self._require(
            0, f"the recursion over {number:,.0f}" if number < 1e15 else f"the recursion over {number:.3g}"
        )
        self._graphs = self._built(self._theta)

    def _models(self, theta: float) -> Iterator[_core.Model]:
        return models(self._data) if self._law is None else self._law.models(theta)

    def _built(self, theta: float) -> list[_core.Graph]:
        with progress_bar("listing configurations") as progress:
            return [_core.Graph(model, progress) for model in self._models(theta)]

    def _graphs_at(self, theta: float) -> list[_core.Graph]:
        if self._law is not None and theta != self._theta:
            self._graphs, self._theta = self._built(theta), theta
        return self._graphs

    def _require(self, objects: float, work: str) -> float:
        otherwise = "use fewer sequences; the likelihood alone needs far less, by the method 'exact'"
        return allowance(
            self._bytes + objects * OBJECT_BYTES, self._max_memory, f"{work} configurations", otherwise
        )

    @cached_property
    def profile(self) -> tuple[Level, ...]:
        """The cache, from the ancestor's level to the sample's."""
        entries, arrivals, sizes = np.sum([graph.profile() for graph in self._graphs], axis=0).T
        hits = np.append((arrivals - entries)[:-1], 0)
        return tuple(map(Level, count(), entries.tolist(), hits.tolist(), sizes.tolist()))

    @property
    def num_configurations(self) -> int:
        """The sample and its ancestor included."""
        return sum(level.entries for level in self.profile)

    @cached_property
    def num_genealogies(self) -> int:
        return sum(graph.num_genealogies(self._threads) for graph in self._graphs)

    def summary(self) -> str:
        # Python refuses to print an integer of thousands of digits, and nobody would read it.
        number = self.num_genealogies
        shown = f"{number:,}" if number < 10**100 else f"about 10^{math.log10(number):.1f}"
        return f"{self.num_configurations:,} configurations\n{shown} genealogies"

    def records(self) -> list[dict[str, Any]]:
        return [dict(vars(level)) for level in self.profile]

    def to_dict(self) -> dict[str, Any]:
        return {
            "configurations": self.num_configurations,
            "genealogies": self.num_genealogies,
            "profile": self.records(),
        }

    def _values(self, theta: float, *, best: bool = False) -> Iterator[list[Floats]]:
        theta = checked_theta(theta)
        return (graph.log_probabilities(theta, best, self._threads) for graph in self._graphs_at(theta))

    def log_likelihood(self, theta: float) -> float:
        return float(np.logaddexp.reduce([levels[-1][0] for levels in self._values(theta)]))

    def _configuration(self, root: int, level: int, number: int) -> Configuration:
        return Configuration(tuple(sorted(self._graphs[root].counts(level, number))), level, root)

    def _places(self) -> Iterator[tuple[int, int, int]]:
        for root, graph in enumerate(self._graphs):
            for level, (entries, _, _) in enumerate(graph.profile()):
                yield from ((root, level, number) for number in range(entries))

    def configurations(self) -> Iterator[Configuration]:
        """Lazily, each after all of its ancestors."""
        return (self._configuration(*place) for place in self._places())

    def log_probabilities(self, theta: float) -> Floats:
        """The log probability of each configuration as a sample, in the order of `configurations`."""
        return np.concatenate([values for levels in self._values(theta) for values in levels])

    def _moves(self, root: int, level: int, number: int, theta: float) -> Iterator[tuple[int, Move]]:
        source = self._configuration(root, level, number)
        for lower, to, label, is_mutation, coefficient in self._graphs_at(theta)[root].moves(
            level, number, theta
        ):
            yield to, Move(source, self._configuration(root, lower, to), label, is_mutation, coefficient)

    def moves(self, theta: float) -> Iterator[Move]:
        """Lazily, the edges of the graph of configurations, with their coefficients in the recursion."""
        theta = checked_theta(theta)
        return (move for place in self._places() for _, move in self._moves(*place, theta))

    def graph(self, theta: float) -> dict[Configuration, list[Move]]:
        """The moves from each configuration, all in memory at once."""
        self._require(sum(2 * level.entries + level.hits for level in self.profile), "the graph of these")
        graph: dict[Configuration, list[Move]] = {
            configuration: [] for configuration in self.configurations()
        }
        for move in self.moves(theta):
            graph[move.source].append(move)
        return graph

    def genealogies(self, theta: float) -> Iterator[Genealogy]:
        """Lazily, most probable first. The queue of those to come grows, and counts toward ``max_memory``."""
        best, order = list(self._values(theta, best=True)), count()
        top = len(self.profile) - 1
        # Each entry is a beginning: (−log probability of its best completion, tie-break, root, moves, end).
        queue: list[tuple[float, int, int, tuple[Move, ...], int]]
        queue = sorted((-float(levels[top][0]), next(order), root, (), 0) for root, levels in enumerate(best))
        checked = 0.0
        while queue:
            if (objects := len(queue) * (3 + top / 50)) > checked:
                checked = 1.1 * objects
                self._require(checked, "listing more genealogies of these")
            cost, _, root, moves, number = heapq.heappop(queue)
            if cost == math.inf:
                # All that are left lead to configurations from which a process has no way on.
                return
            while (level := moves[-1].target.level if moves else top) > 0:
                options = [
                    (math.log(move.coefficient) + best[root][move.target.level][to], to, move)
                    for to, move in self._moves(root, level, number, theta)
                ]
                (value, number, chosen), *others = sorted(options, key=lambda option: -option[0])
                for other, to, move in others:
                    heapq.heappush(
                        queue, (cost + float(value - other), next(order), root, (*moves, move), to)
                    )
                moves = (*moves, chosen)
            yield Genealogy(moves, -cost)
