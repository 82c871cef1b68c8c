"""How far recombination has freed the sites of a locus from each other, with or without phase.

Two sites on one genealogy never show all four gametes, whatever the population's history. So the count of the
rarest gamete, beside its count once each site is shuffled among individuals, runs from 0 for complete linkage
to 1 for none.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from coalescent._util.arrays import Alleles, Integers
from coalescent.alignments.tallies import Tally
from coalescent.gene_trees.fitch import needs_change
from coalescent.samples.sample import Sample

_Locus = TypeVar("_Locus")

# More would add time, and little precision.
MAX_LOCI, MAX_SITES, MAX_INDIVIDUALS = 100, 400, 500
SEED, SHUFFLES = 1, 3
# The measure is drawn towards 0, the cautious side, as if so many more pairs of sites had shown no conflict.
CAUTIOUS_PAIRS = 2
MAX_FREEDOM = 0.99
# Double heterozygotes hide more of the linkage than of the conflicts, which raises the odds by this factor.
UNPHASED_ODDS = 1.25
# Intervals are neighbours if the θ of the gap between them is below this. Where ρ is about θ, the genealogies
# of those further apart have a correlation under 3%.
NEAR_THETA = 50


@dataclass(frozen=True, eq=False)
class Markers:
    """Sites with two alleles that are each seen twice, since no others can show four gametes.

    ``doses`` has a row for each individual, with its copies of one allele or −1 if that is unknown.
    ``columns`` are the sites' places in the sample's patterns, in order.
    """

    doses: NDArray[np.int8]
    ploidy: int
    columns: Integers

    @classmethod
    def of(cls, first: Sample, *neighbours: Sample) -> Self:
        """Those of one locus, and of any of its neighbours that have the same rows."""
        samples = [first, *(each for each in neighbours if each.names == first.names)]
        ploidy = 1 if all(sample.phased for sample in samples) else 2
        cells = np.hstack([sample.patterns.cells for sample in samples])
        return cls.among(cells, first.patterns.counts[::ploidy], ploidy)

    @classmethod
    def among(cls, cells: Alleles, copies: Integers, ploidy: int) -> Self:
        """``cells`` has ``ploidy`` rows for each genotype, of which there are so many ``copies``."""
        rng = np.random.default_rng(SEED)
        varying = np.flatnonzero(needs_change(cells))
        if copies.sum() > MAX_INDIVIDUALS:
            copies = np.bincount(
                copies.cumsum().searchsorted(
                    rng.choice(copies.sum(), MAX_INDIVIDUALS, replace=False), "right"
                ),
                minlength=len(copies),
            )
        cells = cells[:, varying].reshape(len(copies), ploidy, len(varying)).repeat(copies, axis=0)
        counts = np.array([(cells == base).sum(axis=(0, 1)) for base in (1, 2, 4, 8)])
        sites = np.flatnonzero(((counts > 0).sum(axis=0) == 2) & ((counts > 1).sum(axis=0) == 2))
        if len(sites) > MAX_SITES:
            sites = np.sort(rng.choice(sites, MAX_SITES, replace=False))
        cells = cells[:, :, sites]
        doses = (cells == 1 << counts[:, sites].argmax(axis=0)).sum(axis=1)
        is_called = (np.bitwise_count(cells) == 1).all(axis=1)
        return cls(np.where(is_called, doses, -1).astype(np.int8), ploidy, varying[sites])

    def rarest(self) -> NDArray[np.float32]:
        """The count of the rarest gamete for every two sites. A double heterozygote proves no gamete."""
        pure = np.hstack([self.doses == 0, self.doses == self.ploidy]).astype(np.float32)
        gametes = pure.T @ pure
        if self.ploidy == 2:
            mixed = pure.T @ np.tile(self.doses == 1, 2).astype(np.float32)
            gametes = 2 * gametes + mixed + mixed.T
        sites = len(self.columns)
        return np.asarray(gametes.reshape(2, sites, 2, sites).min(axis=(0, 2), initial=np.inf))

    def shuffled(self, rng: np.random.Generator) -> Self:
        return replace(self, doses=rng.permuted(self.doses, axis=0))


def freedom(loci: Iterable[Markers]) -> float:
    """0 if the sites of each locus share one genealogy, and nearly 1 if each site has its own."""
    rng, seen, shuffled, pairs = np.random.default_rng(SEED), 0.0, 0.0, 0
    for markers in loci:
        if len(markers.columns) > 1:
            seen += float(markers.rarest().sum(dtype=float))
            shuffled += sum(float(markers.shuffled(rng).rarest().sum(dtype=float)) for _ in range(SHUFFLES))
            pairs += math.comb(len(markers.columns), 2)
    if not shuffled:
        return 0.0
    return min(SHUFFLES * seen / shuffled * pairs / (pairs + CAUTIOUS_PAIRS), MAX_FREEDOM)


def odds_of_freedom(groups: Sequence[Sequence[Sample]]) -> float:
    """The odds of `freedom` in groups of neighbours. They grow nearly as the genealogies along one do."""
    share = freedom(Markers.of(*group) for group in spread_over(groups, MAX_LOCI))
    odds = share / (1 - share)
    return odds if all(sample.phased for group in groups for sample in group) else odds / UNPHASED_ODDS


class Neighbourhood:
    """Numbers tallies as they come, with one number for intervals that lie close together on a contig."""

    def __init__(self) -> None:
        self._number, self._theta, self._sites = 0, 0.0, 0
        self._last: tuple[str, int, int] | None = None

    def __call__(self, tally: Tally) -> int:
        last, place, is_near = self._last, tally.place, False
        if place:
            # This is about Watterson's estimate, from the intervals so far.
            self._theta += int(tally.mutations.sum()) / (math.log(tally.n) + 0.5)
            self._sites += tally.length or place[2] - place[1] + 1
            if last and last[0] == place[0]:
                gap = max(place[1] - last[2], last[1] - place[2])
                is_near = gap * self._theta < NEAR_THETA * self._sites
        self._last, self._number = place, self._number + (not is_near)
        return self._number


def neighbours(samples: Sequence[Sample]) -> list[list[Sample]]:
    """The loci in their order, with those that lie close together in one group."""
    neighbourhood = Neighbourhood()
    return [list(group) for _, group in groupby(samples, lambda sample: neighbourhood(sample.tally))]


def spread_over(loci: Sequence[_Locus], most: int) -> Sequence[_Locus]:
    """At most so many of the loci, evenly spaced."""
    return loci[:: math.ceil(len(loci) / most)]
