"""Splits each site into the changes that it needs on a most parsimonious tree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Integers
from coalescent._util.checks import resolve_threads
from coalescent.alignments.sites import Sites
from coalescent.errors import ConflictError
from coalescent.gene_trees.gene_tree import Mutations

STARTS = 10
MAX_MUTATIONS = 100_000


@dataclass(frozen=True, eq=False)
class Parsimony:
    """The changes on the shortest tree found.

    A row of ``changes`` is a site, the range of ``ranks`` that its carriers have, and its old and new allele.
    """

    sites: Sites
    ranks: Integers
    changes: Integers

    @classmethod
    def search(cls, sites: Sites, seed: int) -> Self:
        commonest = int(sites.counts.argmax())
        ranks, changes = _core.parsimony_search(sites.alleles, commonest, STARTS, seed, resolve_threads(None))
        return cls(sites, np.array(ranks, np.int64), changes)

    @property
    def length(self) -> int:
        return len(self.changes)

    def recurrent_sites(self) -> tuple[tuple[int, int], ...]:
        """The position and number of changes of each site that has several, most changes first."""
        changes = np.bincount(self.changes[:, 0])
        order = np.argsort(-changes, kind="stable")[: (changes > 1).sum()]
        return tuple(zip(self.sites.positions[order].tolist(), changes[order].tolist(), strict=True))

    def mutations(self) -> Mutations:
        if self.length > MAX_MUTATIONS:
            raise ConflictError(
                f"splitting the sites would give {self.length:,} mutations; the limit is {MAX_MUTATIONS:,}"
            )
        site, first, end = self.changes[:, :3].T
        carriers = (first <= self.ranks[:, None]) & (self.ranks[:, None] < end)
        return Mutations(carriers, site, self.changes[:, 3:].astype(np.uint8))
