"""The figures that describe a sample before any treatment of its conflicts."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from coalescent import _core
from coalescent.alignments.selection import Selection
from coalescent.alignments.sites import Sites
from coalescent.gene_trees.gene_tree import fits_one_tree


@dataclass(frozen=True)
class Summary:
    """All figures but the first four refer to the kept columns, and none assumes a root.

    Attributes
    ----------
    n
        Sequences in the sample.
    columns, dropped_columns, masked_columns
        Columns given, those dropped for a missing value, and those masked.
    variable_columns, multiallelic_columns
        Columns with at least two alleles, and those among them with three or four.
    haplotypes
        Distinct sequences. Like ``conflicting_pairs``, it is None for a sample without phase.
    conflicting_pairs, conflicting_sites
        Pairs of two-allele columns that show all four gametes, and their positions, most conflicts first.
    multiallelic_sites
        The positions of the columns with three or four alleles.
    pi
        The mean number of differences between two sequences, per locus.
    """

    n: int
    columns: int
    dropped_columns: int
    masked_columns: int
    variable_columns: int
    multiallelic_columns: int
    haplotypes: int | None
    conflicting_pairs: int | None
    conflicting_sites: tuple[int, ...]
    multiallelic_sites: tuple[int, ...]
    pi: float

    @classmethod
    def of(cls, sites: Sites, selection: Selection, phased: bool = True) -> Self:
        n = int(sites.counts.sum())
        multiallelic = sites.num_alleles > 2
        # The linear test spares clean data the quadratic one.
        conflicts = np.zeros(0, np.int64) if not phased or fits_one_tree(sites) else sites.conflicts
        worst = np.argsort(-conflicts, kind="stable")[: np.count_nonzero(conflicts)]
        copies = sites.counts[:, None].astype(np.uint32)
        [(_, pi)] = _core.observed_statistics(["pi"], sites.alleles, copies, None)
        return cls(
            n=n,
            columns=len(selection.kept),
            dropped_columns=int(selection.dropped.sum()),
            masked_columns=int(selection.masked.sum()),
            variable_columns=len(sites.positions),
            multiallelic_columns=int(multiallelic.sum()),
            haplotypes=len(sites.counts) if phased else None,
            conflicting_pairs=int(conflicts.sum()) // 2 if phased else None,
            conflicting_sites=tuple(sites.positions[worst].tolist()),
            multiallelic_sites=tuple(sites.positions[multiallelic].tolist()),
            pi=pi,
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
