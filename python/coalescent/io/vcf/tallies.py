"""Streams a VCF into tallies. Only a piece of the file is held at a time, and then a few hundred blocks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent.alignments.alignment import GAP, MISSING, Region
from coalescent.alignments.calls import Zygosity
from coalescent.alignments.coverage import Coverage, given_length, sites_in
from coalescent.alignments.ploidy import Declared, ploidy_of_calls
from coalescent.alignments.tallies import Tallier, Tally
from coalescent.io.vcf.loci import Locus, Splitter, is_autosomal
from coalescent.io.vcf.records import Columns, Kind

# A genome is cut into about so many blocks for resampling, of at least so many sites.
_BLOCKS, _LEAST_BLOCK = 200, 10_000
_BLOCK_WITHOUT_LENGTHS = 1_000_000
# Ploidy is judged once so many heterozygotes are expected, or so many cells are held.
_ENOUGH_EXPECTED, _MOST_HELD = 1000, 20_000_000
# A block without records, where so many are expected, was not sequenced.
_SURELY_VARIABLE = 50
_FEW_SEQUENCES = 128

_Pieces = Iterator[tuple[Locus, Columns]]


@dataclass(frozen=True)
class Wanted:
    """The samples and sites to count, and how."""

    samples: Integers
    outgroup: int | None
    polarised: bool
    populations: tuple[str, ...]
    mask: Integers
    length: int | None
    declared: Declared
    notes: tuple[str, ...]


@dataclass
class _Block:
    tallier: Tallier
    # The sites that have a column, and those of them that are left out.
    sites: Counter[str] = field(default_factory=Counter)


def missing_shares(records: Iterator[Columns], num_samples: int) -> Floats:
    """Each sample's share of missing calls, over the columns that some sample has."""
    missing, total = np.zeros(num_samples), 0
    for columns in records:
        lacks = columns.merged >= MISSING
        lacks = lacks[~lacks.all(axis=1)]
        missing, total = missing + lacks.sum(axis=0), total + len(lacks)
    return missing / max(total, 1)


def stream(splitter: Splitter, records: Iterator[Columns], wanted: Wanted) -> list[Tally]:
    ploidy, pieces = _ploidy(splitter.split(records), wanted)
    n, width = ploidy * len(wanted.samples), _block_width(splitter)
    blocks: dict[Locus, dict[int, _Block]] = defaultdict(lambda: defaultdict(lambda: _Block(Tallier(n))))
    for locus, columns in pieces:
        _add(blocks[locus], locus, columns, wanted, ploidy, width)
    notes = wanted.notes
    if ploidy == 1 and not wanted.declared.settled:
        notes += ("Each sample gives one sequence. For two, use --ploidy 2 (in Python, ploidy=2).",)
    tallies = []
    for locus in splitter.finish(wanted.length is not None):
        notes += tuple(locus.notes)
        for block, covered in _covered(blocks[locus], locus, wanted, width):
            tallies.append(
                block.tallier.tally(
                    locus.name,
                    covered,
                    populations=wanted.populations,
                    polarised=wanted.polarised,
                    notes=notes,
                )
            )
            notes = ()
    return tallies


def _ploidy(pieces: _Pieces, wanted: Wanted) -> tuple[int, _Pieces]:
    """The ploidy that the start of the file shows, and all the pieces."""
    if wanted.declared.settled:
        return wanted.declared.settled, pieces
    held, cells = [], 0
    by_autosomal: dict[bool, Zygosity] = defaultdict(Zygosity)
    for locus, columns in pieces:
        held.append((locus, columns))
        chosen = ~np.isin(columns.positions, wanted.mask)
        unphased, indels = int(columns.unphased[chosen].sum()), int(columns.indel_heterozygote is not None)
        by_autosomal[is_autosomal(locus.contig)] += Zygosity.of(columns.merged[chosen].T, unphased, indels)
        cells += columns.cells.size
        if cells > _MOST_HELD or by_autosomal.get(True, Zygosity()).expected > _ENOUGH_EXPECTED:
            break
    found = by_autosomal.get(True) or by_autosomal[False]
    # A gVCF may show no variant so early, and then its calls are taken as they are written.
    is_open = cells > _MOST_HELD and not found.expected
    return 2 if is_open else ploidy_of_calls(found, wanted.declared), chain(held, pieces)


def _block_width(splitter: Splitter) -> int:
    part, lengths = splitter.part, splitter.header.contig_lengths
    if part.intervals:
        total = sum(sites_in(each) for intervals in part.intervals.values() for each in intervals)
    else:
        total = sum(length or 0 for contig, length in lengths.items() if part.contig in (None, contig))
    if part.region:
        total = min(total or sites_in(part.region), sites_in(part.region))
    return max(total // _BLOCKS, _LEAST_BLOCK) if total else _BLOCK_WITHOUT_LENGTHS


def _start(locus: Locus) -> int:
    return max(int(np.ceil(locus.region[0])), 1) if locus.region else 1


def _add(
    blocks: dict[int, _Block], locus: Locus, columns: Columns, wanted: Wanted, ploidy: int, width: int
) -> None:
    cells = columns.pairs if ploidy == 2 else columns.merged[..., None]
    if len(wanted.samples) < cells.shape[1]:
        cells = cells.take(wanted.samples, axis=1)
    cells = cells.reshape(len(cells), ploidy * len(wanted.samples)).T
    # NumPy sums slowly along a short axis, unless it is the first in memory too.
    if len(cells) < _FEW_SEQUENCES:
        cells = cells.copy()
    total = np.min_scalar_type(len(cells))
    counts = np.array(
        [(cells == base).view(np.uint8).sum(axis=0, dtype=total) for base in (1, 2, 4, 8)], np.int64
    )
    masked = np.isin(columns.positions, wanted.mask) & (columns.widths == 1)
    used = ~masked & (columns.kinds != Kind.FAILED) & (cells.min(axis=0) < GAP)
    numbers = np.maximum(columns.positions - _start(locus), 0) // width
    for number in set(numbers[np.diff(numbers, prepend=-1) != 0].tolist()):
        inside = numbers == number
        chosen = inside & used
        blocks[number].tallier.add(
            counts.compress(chosen, axis=1),
            None if wanted.outgroup is None else columns.merged[chosen, wanted.outgroup],
            columns.widths[chosen],
            columns.kinds[chosen] == Kind.SUBSTITUTION,
        )
        blocks[number].sites.update(
            listed=int(columns.widths[inside].sum()), lost=int(columns.widths[inside & ~used & ~masked].sum())
        )


def _covered(
    blocks: dict[int, _Block], locus: Locus, wanted: Wanted, width: int
) -> Iterator[tuple[_Block, Coverage]]:
    """The blocks that were sequenced, in order, each with its sites."""
    stretch, scale = _stretch(locus, wanted.length)
    if stretch is None:
        yield from ((blocks[number], Coverage(None, 1.0)) for number in sorted(blocks))
        return
    start = _start(locus)
    density = locus.substitutions / max(sites_in(stretch), 1)
    for number in range(int(max(stretch[0] - start, 0)) // width, int(stretch[1] - start) // width + 1):
        first, last = (
            max(start + number * width, stretch[0]),
            min(start + (number + 1) * width - 1, stretch[1]),
        )
        whole = sites_in((first, last))
        if number not in blocks and wanted.length is None and density * whole >= _SURELY_VARIABLE:
            continue
        block = blocks[number]
        whole = block.sites["listed"] if locus.lists_all_called else round(whole * scale)
        masked = int(((wanted.mask >= first) & (wanted.mask <= last)).sum())
        if (sites := whole - block.sites["lost"] - masked) > 0:
            yield block, Coverage(sites, sites / whole)


def _stretch(locus: Locus, length: int | None) -> tuple[Region | None, float]:
    """Where the locus's sites lie, and the share of the positions there that they are."""
    if length is None or locus.lists_all_called:
        return locus.sequenced()[0], 1.0
    sites = given_length(length, locus.region, locus.last) if locus.region else length
    start = _start(locus)
    if locus.last < start + sites:
        return (start, start + sites - 1), 1.0
    return (locus.first, locus.last), sites / sites_in((locus.first, locus.last))
