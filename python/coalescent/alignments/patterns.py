"""The view of a sample for finite-sites models, which keeps the columns that some rows lack."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coalescent._util.arrays import Alleles, Floats, Integers, Positions, freeze
from coalescent.alignments.alignment import MISSING, Alignment
from coalescent.alignments.coverage import Coverage, coverage
from coalescent.alignments.selection import Selection


@dataclass(frozen=True, eq=False)
class Patterns:
    """The sampled rows, over every unmasked column in which one of them has a base.

    Attributes
    ----------
    cells
        A row for each of ``Sample.names``. A cell has a bit for each base that it may be: A is 1, C 2, G 4
        and T 8, so a gap or an unknown base is 15. In 0/1 data, 0 is 1 and 1 is 2. If the sample is not
        ``phased``, the two rows of an individual share its alleles in any order.
    counts
        The sequences that each row stands for.
    positions
        Of each column, in the data as given.
    outgroup
        The row of the outgroup or the known ancestor, coded like ``cells``, if there is one.
    unlisted_sites
        The invariant sites that are analysed though the file has no column for them. It is 0 if the length is
        unknown.
    unlisted_bases
        How many of those are A, C, G and T, if the file says.
    coverage
        The sites of this view, and their share of the locus. A likelihood takes an unlisted site for one that
        was called in every row, so they are made fewer by the share of mutations that missing calls hide.
    pairwise_coverage
        The same without that allowance, for statistics that leave out missing calls pair by pair.
    """

    cells: Alleles
    counts: Integers
    positions: Positions
    outgroup: Alleles | None
    unlisted_sites: int
    unlisted_bases: tuple[int, ...] | None
    coverage: Coverage
    pairwise_coverage: Coverage

    def __post_init__(self) -> None:
        freeze(*vars(self).values())

    @classmethod
    def of(cls, alignment: Alignment, selection: Selection, length: int | None, phased: bool) -> Self:
        columns = selection.observed & ~selection.masked
        covered = pairwise = coverage(alignment, selection, columns, length)
        if selection.dropped.any() and pairwise.sites != columns.sum():
            covered = coverage(alignment, selection, columns, length, _seen_shares(alignment, selection))
        unlisted = 0 if covered.sites is None else covered.sites - int(columns.sum())
        cells = alignment.cells.compress(columns, axis=1) & MISSING
        if phased and alignment.calls is not None:
            # Either copy of a stray unphased call may have either base.
            loose = alignment.calls.unphased.compress(columns, axis=1).repeat(2, axis=0)
            cells = np.where(loose, (cells[::2] | cells[1::2]).repeat(2, axis=0), cells)
        return cls(
            cells=cells[selection.rows],
            counts=alignment.counts[selection.rows],
            positions=alignment.positions[columns],
            outgroup=None if selection.outgroup is None else cells[selection.outgroup].copy(),
            unlisted_sites=unlisted,
            unlisted_bases=_shared_out(unlisted, alignment.unlisted_bases),
            coverage=covered,
            pairwise_coverage=pairwise,
        )

    @property
    def length(self) -> int | None:
        """The columns and the unlisted sites together, or None if the data do not tell how many those are."""
        return self.coverage.sites

    @property
    def analysed_share(self) -> float:
        """What a mutation rate per locus must be multiplied by, to refer to these sites."""
        return self.coverage.share


def _seen_shares(alignment: Alignment, selection: Selection) -> Floats:
    """For each column, the expected length of its called sequences' genealogy, over that of all of them."""
    from scipy.special import digamma

    counts = alignment.counts[selection.rows]
    called = np.einsum("r,rc->c", counts, alignment.cells[selection.rows] < MISSING)
    return np.asarray(
        (digamma(called.clip(min=1)) + np.euler_gamma) / (digamma(counts.sum()) + np.euler_gamma)
    )


def _shared_out(total: int, weights: tuple[int, ...] | None) -> tuple[int, ...] | None:
    """Whole numbers in proportion to the weights, which add up to the total."""
    if not weights or not any(weights):
        return None
    ends = np.rint(np.cumsum(weights) * (total / sum(weights))).astype(np.int64)
    return tuple(np.diff(ends, prepend=0).tolist())
