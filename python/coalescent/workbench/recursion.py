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
from coalescent.models.grids import checked_theta
from coalescent.results.display import Displayed
from coalescent.samples.data import Data, checked_data, models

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
        The events that are left to the ancestor.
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
        return f"{'M' if self.is_mutation else 'C'}{self.label}"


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


class Recursion(Displayed):
    """All ancestral configurations of a `Sample` or of `AlleleCounts`.

    It refuses at once if they would take more than ``max_memory`` GB. With an unknown root, counts and sums
    are over all roots.
    """

    def __init__(self, data: Data, *, max_memory: float = DEFAULT_GB, num_threads: int | None = None) -> None:
        self._data, self._max_memory, self._threads = (
            checked_data(data),
            max_memory,
            resolve_threads(num_threads),
        )
        sizes = [_core.graph_size(model) for model in models(data)]
        number, self._bytes = (sum(column) for column in zip(*sizes, strict=True))
        self._require(
            0, f"the recursion over {number:,.0f}" if number < 1e15 else f"the recursion over {number:.3g}"
        )
        with progress_bar("listing configurations") as progress:
            self._graphs = [_core.Graph(model, progress) for model in models(data)]

    def _require(self, objects: float, work: str) -> float:
        otherwise = "use fewer sequences; the likelihood alone needs far less, by the method 'exact'"
        return allowance(
            self._bytes + objects * OBJECT_BYTES, self._max_memory, f"{work} configurations", otherwise
        )

    @cached_property
    def profile(self) -> tuple[Level, ...]:
        """The cache, from the ancestor's level to the sample's."""
        entries, moves, sizes = np.sum([graph.profile() for graph in self._graphs], axis=0).T
        hits = np.append(moves[1:] - entries[:-1], 0)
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
        return (graph.log_probabilities(checked_theta(theta), best, self._threads) for graph in self._graphs)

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
        for to, label, is_mutation, coefficient in self._graphs[root].moves(level, number, theta):
            yield to, Move(source, self._configuration(root, level - 1, to), label, is_mutation, coefficient)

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
            for level in range(top - len(moves), 0, -1):
                options = [
                    (math.log(move.coefficient) + best[root][level - 1][to], to, move)
                    for to, move in self._moves(root, level, number, theta)
                ]
                (value, number, chosen), *others = sorted(options, key=lambda option: -option[0])
                for other, to, move in others:
                    heapq.heappush(
                        queue, (cost + float(value - other), next(order), root, (*moves, move), to)
                    )
                moves = (*moves, chosen)
            yield Genealogy(moves, -cost)
