"""What a file of genotypes says beyond one cell for each individual."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coalescent._util.arrays import Alleles, Flags, Integers


@dataclass(frozen=True, eq=False)
class Calls:
    """The two copies of each individual.

    Attributes
    ----------
    pairs
        Cells by individual, copy and column. The second copy of a haploid call is 0.
    unphased
        By individual and column, the heterozygotes whose order means nothing.
    phase_sets
        In order, each position from which an individual's phase belongs to another set, and that set's name.
    indel_heterozygote
        The position of the first heterozygote for an indel, which may have no column.
    """

    pairs: Alleles
    unphased: Flags
    phase_sets: tuple[tuple[int, int, str], ...] = ()
    indel_heterozygote: int | None = None


@dataclass(frozen=True)
class Zygosity:
    """The counts that tell diploids from haploids with a few mixed calls. They add up over loci.

    Attributes
    ----------
    heterozygotes
        The cells that hold two bases.
    shared, expected
        Those in the columns where the rarer allele has two copies or more, and the number that random mating
        would give there. A stray code is nearly always alone in its column, so it counts in neither.
    unphased, indels
        The heterozygotes that have no phase, and the loci with one for an indel.
    """

    heterozygotes: int = 0
    shared: int = 0
    expected: float = 0.0
    unphased: int = 0
    indels: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(
            *(one + two for one, two in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @classmethod
    def of(cls, cells: Alleles, unphased: int = 0, indels: int = 0) -> Self:
        """From a row of cells for each individual."""
        mixed = np.bitwise_count(cells) == 2
        codes = cells * mixed
        copies: Integers = np.array(
            [2 * (cells == base).sum(axis=0) + (codes & base > 0).sum(axis=0) for base in (1, 2, 4, 8)]
        )
        called = copies.sum(axis=0)
        shared = called - copies.max(axis=0) > 1
        copies, called = copies[:, shared], called[shared]
        expected = ((called**2 - (copies**2).sum(axis=0)) / (2 * (called - 1))).sum()
        heterozygotes = mixed.sum(axis=0)
        return cls(
            int(heterozygotes.sum()), int(heterozygotes[shared].sum()), float(expected), unphased, indels
        )

    def are_rare(self, least_expected: float) -> bool:
        """Whether heterozygotes are far too few for diploids that mate at random."""
        return self.expected >= least_expected and self.shared <= 0.15 * self.expected

    @property
    def are_common(self) -> bool:
        """Whether heterozygotes recur at the variable sites, as they do in diploids."""
        return self.shared >= max(3, 0.5 * self.expected, 0.2 * self.heterozygotes)
