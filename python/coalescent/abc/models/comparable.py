"""Makes observed sequences comparable with simulated ones, which have every base of their locus."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from coalescent._util.arrays import Alleles, Integers
from coalescent.alignments.alignment import allele_indices, is_known
from coalescent.errors import InputError
from coalescent.samples.sample import Sample

# A column is filled in if it is missing from at most this share of the sequences. Filling loses the mutations
# that only those sequences had, so a column that more of them lack is dropped instead.
MOST_MISSING = 0.2
# Statistics that are scaled up from less of a locus than this vary far more than the simulated ones do.
LEAST_SHARE = 0.25


class Comparable(NamedTuple):
    """A sample without missing values, the share of its locus that it covers, and the bases filled in."""

    sample: Sample
    share: float
    filled: int


def comparable(sample: Sample, labels: Collection[str] | None, minor_count: int) -> Comparable:
    """Keeps the populations with those labels, fills or drops missing values, and applies ``ms -F``."""
    # The patterns come first: once a sample counts as phased, its unphased calls are taken for unknown.
    patterns = sample.patterns
    sample = sample if sample.phased else sample.with_any_phase()
    rows = np.arange(len(sample.names))
    if labels is not None and sample.populations is not None:
        rows = rows[np.isin(sample.populations, list(labels))]
    cells, counts = patterns.cells[rows], patterns.counts[rows]
    known = is_known(cells)
    usable = np.einsum("r,rc->c", counts, ~known) <= MOST_MISSING * counts.sum()
    if patterns.outgroup is not None:
        usable &= is_known(patterns.outgroup)
    if len(rows) == len(sample.names) and known.all() and usable.all() and minor_count <= 1:
        return Comparable(sample, _checked(sample.analysed_share, sample), 0)

    kept = float(usable.mean()) if usable.size else 1.0
    share = _checked(patterns.pairwise_coverage.share * kept, sample)
    varies = usable & ~is_known(np.bitwise_or.reduce(cells * known, axis=0))
    variable = _filled(cells[:, varies])
    common = _minor_counts(variable, counts) >= minor_count
    columns, variable = np.flatnonzero(varies)[common], variable[:, common]

    names, root = [sample.names[row] for row in rows], sample.root
    populations = None if sample.populations is None else [sample.populations[row] for row in rows]
    if patterns.outgroup is not None:
        variable, counts = np.vstack([variable, patterns.outgroup[columns]]), np.append(counts, 1)
        names.append(root := f"outgroup of {max(names, key=len)}")
        populations = None if populations is None else [*populations, ""]
    letters = np.frombuffer(sample.alphabet.encode(), np.uint8)[allele_indices(variable)]
    length = patterns.pairwise_coverage.sites
    made = Sample(
        [row.tobytes().decode() or sample.alphabet[0] for row in letters],
        counts,
        names=names,
        positions=patterns.positions[columns] if len(columns) else None,
        populations=populations,
        root=root,
        conflicts=sample.conflicts,
        recombining=sample.recombining,
        length=None if length is None else max(round(kept * length), len(columns), 1),
    )
    return Comparable(made, share, int((~known[:, usable]).sum()))


def _checked(share: float, sample: Sample) -> float:
    if share < LEAST_SHARE:
        raise InputError(
            f"missing data and masks leave {share:.0%} of {sample.source or 'the locus'}, too little to "
            "compare with simulations of it all; leave out the least complete sequences with max_missing, "
            "or read only a region that they share and give the model that region's rates"
        )
    return share


def _filled(cells: Alleles) -> Alleles:
    """Gives each unknown cell the allele of the most similar sequence that has one there."""
    known, filled = is_known(cells), cells.copy()
    for row in np.flatnonzero(~known.all(axis=1)):
        shared = known & known[row]
        distances = (shared & (cells != cells[row])).sum(axis=1) / np.maximum(shared.sum(axis=1), 1)
        nearest, gaps = np.argsort(distances, kind="stable"), np.flatnonzero(~known[row])
        donors = nearest[known[np.ix_(nearest, gaps)].argmax(axis=0)]
        filled[row, gaps] = cells[donors, gaps]
    return filled


def _minor_counts(cells: Alleles, counts: Integers) -> Integers:
    """Returns, for each column, the sequences without its commonest allele."""
    by_allele = [np.einsum("r,rc->c", counts, cells == allele) for allele in (1, 2, 4, 8)]
    return np.asarray(counts.sum() - np.max(by_allele, axis=0))
