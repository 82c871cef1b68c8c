"""The allele counts of a stretch of sequence, which need neither phase nor a single tree."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from coalescent._util.arrays import Alleles, Flags, Floats, Integers, freeze
from coalescent.alignments.alignment import BASES, Alignment, allele_indices, is_known
from coalescent.alignments.coverage import Coverage, coverage
from coalescent.alignments.selection import Selection
from coalescent.errors import InputError

MAX_TALLIED = 1_000_000


@dataclass(frozen=True, eq=False)
class Tally:
    """The mutations of a locus, or of one block of a long contig, by their frequency.

    Attributes
    ----------
    locus
        Its name, which the blocks of one contig share.
    n
        The sequences in the sample.
    populations
        Their distinct labels, if they have any.
    polarised
        Whether ``carriers`` counts the derived allele, rather than the rarer one.
    called, carriers, mutations
        For each entry, so many ``mutations`` were seen with so many sequences ``called``, of which so many
        are ``carriers``. A site with three alleles has two mutations.
    called_shares
        For each number from 0 to ``n``, the share of all sites, variable or not, with so many sequences
        called.
    coverage
        All those sites, and their share of the stretch. Missing calls take nothing from either.
    transitions, transversions, multiallelic_sites
        The sites with two bases of each kind, and those with three or four.
    sketch
        In the first tally of a streamed file, the cells of some sites from all over it, with two rows for
        each individual. They show whether its blocks are as independent as their distance suggests.
    """

    locus: str
    n: int
    populations: tuple[str, ...]
    polarised: bool
    called: Integers
    carriers: Integers
    mutations: Integers
    called_shares: Floats
    coverage: Coverage
    transitions: int
    transversions: int
    multiallelic_sites: int
    notes: tuple[str, ...]
    sketch: Alleles | None = None

    def __post_init__(self) -> None:
        freeze(*vars(self).values())

    @property
    def length(self) -> int | None:
        return self.coverage.sites

    @property
    def analysed_share(self) -> float:
        return self.coverage.share

    @property
    def place(self) -> tuple[str, int, int] | None:
        """The contig and the two ends, where the name ends in a region, as a BED interval's does."""
        match = re.fullmatch(r"(.*)[: ](\d{1,18})-(\d{1,18})", self.locus)
        return (match[1], int(match[2]), int(match[3])) if match else None


class Tallier:
    """Adds up the columns of a stretch as they come."""

    def __init__(self, n: int) -> None:
        if n > MAX_TALLIED:
            raise InputError(f"a frequency spectrum is limited to {MAX_TALLIED:,} sequences, not {n:,}")
        self.n = n
        self.entries: Counter[int] = Counter()
        # By the number of sequences called: the listed sites, and the columns that speak for the unlisted.
        self.listed, self.gauges = np.zeros(n + 1), np.zeros(n + 1)
        # By the set of bases that a site has.
        self.base_sets = np.zeros(16, np.int64)

    def add(
        self, counts: Integers, ancestor: Alleles | None, widths: Integers, representative: Flags
    ) -> None:
        """``counts`` has a row for each allele. A site whose ancestral cell is unknown counts as uncalled."""
        called, old = counts.sum(axis=0), counts.argmax(axis=0)
        if ancestor is not None:
            called = np.where(is_known(ancestor), called, 0)
            stated = allele_indices(ancestor) % len(counts)
            # Where the outgroup has a base of its own, the commonest one stands in.
            old = np.where(counts[stated, np.arange(len(old))] > 0, stated, old)
        self.listed += np.bincount(called, widths, self.n + 1)
        self.gauges += np.bincount(called[representative], minlength=self.n + 1)
        present = (counts > 0) & (called > 0)
        self.base_sets += np.bincount((1 << np.arange(len(counts))) @ present, minlength=16)
        alleles, columns = np.nonzero(present & (np.arange(len(counts))[:, None] != old))
        keys, times = np.unique(called[columns] * (self.n + 1) + counts[alleles, columns], return_counts=True)
        self.entries.update(dict(zip(keys.tolist(), times.tolist(), strict=True)))

    def tally(
        self,
        locus: str,
        covered: Coverage,
        *,
        populations: tuple[str, ...],
        polarised: bool,
        has_bases: bool = True,
        notes: tuple[str, ...] = (),
    ) -> Tally:
        keys = sorted(self.entries)
        called, carriers = np.divmod(np.array(keys, np.int64), self.n + 1)
        by_set = self.base_sets.tolist()
        transitions = by_set[0b0101] + by_set[0b1010]
        pairs = sum(sites for bases, sites in enumerate(by_set) if bases.bit_count() == 2)
        return Tally(
            locus=locus,
            n=self.n,
            populations=populations,
            polarised=polarised,
            called=called,
            carriers=carriers,
            mutations=np.array([self.entries[key] for key in keys], np.int64),
            called_shares=self._called_shares(covered.sites),
            coverage=covered,
            transitions=transitions,
            transversions=pairs - transitions if has_bases else 0,
            multiallelic_sites=sum(sites for bases, sites in enumerate(by_set) if bases.bit_count() > 2),
            notes=notes,
        )

    def _called_shares(self, length: int | None) -> Floats:
        # A site is listed if it varies, and the chance of that grows with Watterson's sum for its calls.
        sums = np.concatenate([[1.0, 1.0], np.cumsum(1 / np.arange(1, self.n))])
        unlisted = self.gauges / sums
        if not unlisted.any():
            unlisted[-1] = 1.0
        unlisted /= unlisted.sum()
        if not length:
            return np.asarray(unlisted)
        sites = self.listed + unlisted * max(length - self.listed.sum(), 0)
        return np.asarray(sites / sites.sum())


def allele_counts(alignment: Alignment, selection: Selection, columns: Flags) -> Integers:
    """The sampled sequences with each allele (rows) in each of these columns."""
    cells, counts = (
        alignment.cells.compress(columns, axis=1)[selection.rows],
        alignment.counts[selection.rows],
    )
    alleles = range(len(alignment.alphabet))
    return np.array([np.einsum("r,rc->c", counts, cells == 1 << allele) for allele in alleles])


def tally_of(
    alignment: Alignment,
    selection: Selection,
    length: int | None,
    locus: str,
    root: str,
    notes: tuple[str, ...],
) -> Tally:
    used = ~selection.masked & ~selection.absent
    ancestor = None
    if selection.outgroup is not None:
        ancestor = alignment.cells[selection.outgroup, used]
    elif root == "zeros":
        ancestor = np.ones(int(used.sum()), np.uint8)
    tallier = Tallier(int(alignment.counts[selection.rows].sum()))
    counts = allele_counts(alignment, selection, used)
    tallier.add(counts, ancestor, alignment.widths[used], alignment.representative[used])
    return tallier.tally(
        locus,
        coverage(alignment, selection, used, length),
        populations=selection.labels(alignment),
        polarised=root != "unknown",
        has_bases=alignment.alphabet == BASES,
        notes=notes,
    )
