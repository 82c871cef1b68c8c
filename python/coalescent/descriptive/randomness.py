"""The simulations and permutations of one description, which all follow from one seed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats, Integers
from coalescent._util.progress import progress_bar


class Comparison(NamedTuple):
    """Populations to be compared by permutation.

    Attributes
    ----------
    units
        The row of the distances for each sequence or individual, population after population.
    sizes, strata
        The units in each population, and in each run of populations within which they are permuted.
    scores
        For each statistic: its measure of distance, and the weight of the sum of distances within each
        population. The statistic must rise as the weighted total falls.
    """

    units: list[int]
    sizes: list[int]
    strata: list[int]
    scores: list[tuple[int, list[float]]]


@dataclass(frozen=True)
class Randomness:
    seed: int
    threads: int
    permutations: int
    simulations: int = 0
    _uses: "count[int]" = field(default_factory=count)

    def next_seed(self) -> int:
        """A seed that is independent of those given before."""
        return int(np.random.SeedSequence([self.seed, next(self._uses)]).generate_state(1, np.uint64)[0])

    def permutation_p(self, measures: Floats, comparisons: Sequence[Comparison]) -> Floats:
        """A row of p-values for each comparison. ``measures`` has two distances for every two rows."""
        if not self.permutations:
            return np.array([[np.nan] * len(each.scores) for each in comparisons])
        with progress_bar("permuting") as progress:
            as_extreme = _core.permute(
                np.ascontiguousarray(measures, np.float32),
                list(comparisons),
                self.permutations,
                self.next_seed(),
                self.threads,
                progress,
            )
        return self.p_value(np.array(as_extreme))

    def p_value(self, as_extreme: Integers) -> Floats:
        """The data count as one of the permutations, so a p-value is never 0."""
        return (as_extreme + 1) / (self.permutations + 1)
