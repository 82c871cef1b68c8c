"""A sample as the descriptive statistics see it: its distinct sequences, and who carries each."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Alleles, Flags, Floats, Integers, Positions
from coalescent.alignments.alignment import allele_indices, is_known
from coalescent.alignments.sites import distinct_rows
from coalescent.samples.sample import Sample

UNKNOWN = 4


@dataclass(frozen=True, eq=False)
class Variation:
    """The columns at which two known values differ. No column is dropped for a missing value.

    Attributes
    ----------
    cells
        A row for each distinct sequence. A cell is an index into the alphabet, or ``UNKNOWN`` for a gap or
        an ambiguity code.
    members
        For each row, the sequences from each population. A sample without labels has one population.
    labels
        Those of the populations, as they first occur.
    positions
        Of each column, in the data as given.
    ancestor
        The ancestral alleles, if an outgroup or the 0/1 coding tells them.
    diploids
        For a whole sample without phase: each individual's two rows, and its population.
    """

    cells: Alleles
    members: Integers
    labels: tuple[str, ...]
    positions: Positions
    ancestor: Alleles | None
    diploids: Integers | None = None

    @classmethod
    def of(cls, sample: Sample) -> Self:
        patterns = sample.patterns
        columns = np.flatnonzero(~is_known(np.bitwise_or.reduce(patterns.cells, axis=0)))
        mixed = patterns.cells.take(columns, axis=1)
        varies = np.bitwise_count(np.bitwise_or.reduce(mixed * is_known(mixed), axis=0)) > 1
        columns = columns[varies]
        cells, rows = distinct_rows(_alleles(mixed.compress(varies, axis=1)), sort=False)
        labels, populations = population_indices(sample)
        members = np.zeros((len(cells), len(labels)), np.int64)
        np.add.at(members, (rows, populations), patterns.counts)
        ancestor = None
        if patterns.outgroup is not None:
            ancestor = _alleles(patterns.outgroup[columns])
        elif sample.root == "zeros":
            ancestor = np.zeros(len(columns), np.uint8)
        diploids = None
        if not sample.phased:
            _, first, copies = np.unique(sample.individuals, return_index=True, return_counts=True)
            diploids = np.column_stack([rows[first], rows[first + copies - 1], populations[first]])
            diploids = diploids.repeat(patterns.counts[first], axis=0)
        return cls(cells, members, labels, patterns.positions[columns], ancestor, diploids)

    @property
    def copies(self) -> Integers:
        """The sequences that each row stands for."""
        return np.asarray(self.members.sum(axis=1))

    @property
    def sizes(self) -> Integers:
        """The sequences from each population."""
        return np.asarray(self.members.sum(axis=0))

    @property
    def n(self) -> int:
        return int(self.members.sum())

    @cached_property
    def complete(self) -> Flags:
        """Whether every row has a value in each column."""
        return np.asarray((self.cells != UNKNOWN).all(axis=0))

    @cached_property
    def allele_counts(self) -> Integers:
        """The sequences with each allele (rows) in each column."""
        copies = self.copies
        return np.array([np.einsum("h,hs->s", copies, self.cells == allele) for allele in range(UNKNOWN)])

    def with_members(self, members: Integers) -> Self:
        """The part with so many of each row from each population."""
        rows, populations = members.any(axis=1), members.any(axis=0)
        labels = tuple(compress(self.labels, np.ravel(populations)))
        return replace(
            self, cells=self.cells[rows], members=members[rows][:, populations], labels=labels, diploids=None
        )

    def population(self, index: int) -> Self:
        return replace(self, labels=(self.labels[index],)).with_members(self.members[:, [index]])

    def only(self, columns: Flags) -> Self:
        """The same rows at some of the columns, where they may no longer be distinct."""
        return replace(
            self,
            cells=self.cells.compress(columns, axis=1),
            positions=self.positions[columns],
            ancestor=None if self.ancestor is None else self.ancestor[columns],
        )

    def haplotypes(self) -> tuple[Self, Integers]:
        """The distinct sequences at the complete columns, and which of them each of the present rows is."""
        kept = self.only(self.complete)
        cells, rows = distinct_rows(kept.cells, sort=False)
        members = np.zeros((len(cells), len(self.labels)), np.int64)
        np.add.at(members, rows, self.members)
        return replace(kept, cells=cells, members=members, diploids=None), rows

    def statistics(self, *kinds: str) -> dict[str, float]:
        """These statistics of all its sequences together, by the code that summarises simulations."""
        copies = self.copies[:, None].astype(np.uint32)
        return dict(_core.observed_statistics(list(kinds), self.cells, copies, self.ancestor))

    def distances(self) -> Floats:
        """The differences between every two rows, with missing values left out pair by pair.

        A pair's count is scaled up by the share of the sample's π that lies in the columns which both have.
        Scaling by the number of those columns would make populations differ merely because their sequences
        cover different parts of the locus. A pair that shares no variable column is given π.
        """
        differences = _core.differences(self.cells).astype(np.float64)
        if self.complete.all():
            return differences
        counts = self.allele_counts.astype(np.float64)
        known = counts.sum(axis=0)
        diversity = (known**2 - (counts**2).sum(axis=0)) / np.maximum(known * (known - 1), 1)
        has = self.cells[:, ~self.complete] != UNKNOWN
        shared = diversity[self.complete].sum() + (has * diversity[~self.complete]) @ has.T.astype(np.float64)
        scaled = np.divide(differences, shared, out=np.ones_like(shared), where=shared > 0)
        np.fill_diagonal(scaled, 0)
        return np.asarray((scaled + scaled.T) * (diversity.sum() / 2))


def population_indices(sample: Sample) -> tuple[tuple[str, ...], Integers]:
    """The labels as they first occur, and the index among them of each row's."""
    labels = sample.populations or ("",) * len(sample.names)
    index = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return tuple(index), np.array([index[label] for label in labels], np.int64)


def _alleles(cells: Alleles) -> Alleles:
    return np.where(is_known(cells), allele_indices(cells), np.uint8(UNKNOWN))
