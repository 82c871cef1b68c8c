"""Which populations exchange migrants, and which of their sizes and rates are one parameter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from coalescent import _core
from coalescent._util.wording import listed
from coalescent.engines.processes.demes import check_lineages_meet
from coalescent.errors import InputError
from coalescent.models.demography import Populations

PATTERNS = ("full", "symmetric", "island", "stepping-stone", "none")
# By default, three populations or more get no more rates than they have pairs of loci.
LOCI_PER_RATE = 2

Route = tuple[int, int]


@dataclass(frozen=True)
class Pattern:
    """Each of ``flows`` lists the routes, as (source, destination) forwards in time, that share one 4Nm."""

    name: str
    populations: tuple[str, ...]
    flows: tuple[tuple[Route, ...], ...]
    equal_sizes: bool = False
    split: bool = False

    @classmethod
    def checked(
        cls,
        name: str,
        populations: Sequence[str],
        loci: int,
        *,
        zero: Iterable[tuple[str, str]] = (),
        equal_sizes: bool = False,
        split: bool = False,
    ) -> Self:
        count = len(populations)
        if count > _core.MOST_DEMES:
            raise InputError(
                f"there are {count:,} populations, and the limit is {_core.MOST_DEMES}; join neighbours "
                "with --population-map (in Python, population_map=)"
            )
        if split and count != 2:
            raise InputError(
                f"a split is between two populations, but there are {count}: {listed(populations)}"
            )
        if name == "auto":
            name = _bearable(count, loci)
        if name not in PATTERNS:
            raise InputError(f"the patterns of migration are {listed(PATTERNS)}, not {name!r}")
        closed = _routes_named(zero, populations)
        flows: dict[object, list[Route]] = {}
        for route in permutations(range(count), 2):
            is_near = abs(route[0] - route[1]) == 1
            if route not in closed and name != "none" and (is_near or name != "stepping-stone"):
                flows.setdefault({"full": route, "symmetric": frozenset(route)}.get(name), []).append(route)
        pattern = cls(name, tuple(populations), tuple(map(tuple, flows.values())), equal_sizes, split)
        if not split:
            check_lineages_meet(pattern.demography([1.0] * count, [1.0] * len(flows)), np.arange(count))
        return pattern

    def demography(self, thetas: Sequence[float], flows: Sequence[float]) -> Populations:
        """In the units of ``ms``, whose N is the first population's."""
        matrix = np.zeros((len(thetas), len(thetas)))
        for routes, flow in zip(self.flows, flows, strict=True):
            for source, destination in routes:
                matrix[destination, source] = flow * thetas[0] / thetas[destination]
        return Populations(np.divide(thetas, thetas[0]), matrix, self.populations)


def _bearable(populations: int, loci: int) -> str:
    pairs = populations * (populations - 1) // 2
    if populations == 2 or loci >= LOCI_PER_RATE * 2 * pairs:
        return "full"
    return "symmetric" if loci >= LOCI_PER_RATE * pairs else "island"


def _routes_named(pairs: Iterable[tuple[str, str]], populations: Sequence[str]) -> set[Route]:
    routes = set()
    for pair in pairs if np.iterable(pairs) else [pairs]:
        if not isinstance(pair, tuple | list) or len(pair) != 2 or pair[0] == pair[1]:
            raise InputError(f"a rate is named by its source and its destination, two labels, not {pair!r}")
        if strangers := [repr(label) for label in pair if label not in populations]:
            raise InputError(f"there is no population {strangers[0]}; they are {listed(populations)}")
        routes.add((populations.index(pair[0]), populations.index(pair[1])))
    return routes
