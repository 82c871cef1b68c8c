"""The variable sites of distinct haplotypes: what summaries, gene trees and treatments are computed from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Alleles, Flags, Integers, Positions, freeze
from coalescent._util.checks import resolve_threads


@dataclass(frozen=True, eq=False)
class Sites:
    """A row of ``alleles`` for each haplotype, as indices into ``alphabet``, and a column for each site."""

    alleles: Alleles
    counts: Integers
    positions: Positions
    alphabet: str

    def __post_init__(self) -> None:
        freeze(*vars(self).values())

    @cached_property
    def allele_counts(self) -> Integers:
        """The sequences with each allele (rows) at each site (columns)."""
        carriers = (self.alleles == allele for allele in range(len(self.alphabet)))
        return np.array([np.einsum("h,hs->s", self.counts, each) for each in carriers])

    @cached_property
    def num_alleles(self) -> Integers:
        found = np.bitwise_or.reduce(np.uint8(1) << self.alleles, axis=0)
        return np.asarray(np.bitwise_count(found), np.int64)

    @cached_property
    def conflicts(self) -> Integers:
        """For each site of two alleles, the number of others with which it shows all four gametes."""
        return np.array(_core.conflicts_per_site(self.alleles, resolve_threads(None)), np.int64)

    def only(self, columns: Flags | Integers) -> Self:
        return replace(self, alleles=self.alleles[:, columns], positions=self.positions[columns])


def distinct_rows(cells: Alleles, *, sort: bool) -> tuple[Alleles, Integers]:
    """The distinct rows, sorted or else as first met, and the index among them of each given row."""
    keys = [row.tobytes() for row in cells]
    distinct = sorted(set(keys)) if sort else list(dict.fromkeys(keys))
    index = {key: number for number, key in enumerate(distinct)}
    rows = np.frombuffer(b"".join(distinct), np.uint8).reshape(len(distinct), cells.shape[1])
    return rows, np.array([index[key] for key in keys], np.int64)
