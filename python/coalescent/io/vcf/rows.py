"""The loci of a VCF as rows, one for each sample."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from coalescent.alignments.alignment import MAX_CELLS, Coded, Rows
from coalescent.alignments.calls import Calls
from coalescent.errors import InputError, TooLargeError
from coalescent.io.parts import Part
from coalescent.io.vcf.loci import Locus, Splitter
from coalescent.io.vcf.records import Columns, Kind, scan


def parse(pieces: Iterator[bytes], part: Part, has_length: bool) -> list[Rows]:
    header, records = scan(pieces, part.contig, part.region)
    splitter, cells = Splitter(header, part), 0
    found: dict[Locus, list[Columns]] = defaultdict(list)
    for locus, columns in splitter.split(records):
        found[locus].append(columns)
        cells += columns.cells.size
        if cells > MAX_CELLS:
            raise TooLargeError(
                f"there are more than {MAX_CELLS:,} rows times columns, which is the limit; choose a "
                "--region, or use --method spectrum, which reads a VCF of any size"
            )
    return [_rows(header.samples, locus, found[locus]) for locus in splitter.finish(has_length)]


def _joined(pieces: list[Columns], num_samples: int) -> Columns:
    """One run of columns, in the order of their positions."""
    positions = np.concatenate([np.zeros(0, np.int64), *(each.positions for each in pieces)])
    order = slice(None) if (np.diff(positions) > 0).all() else np.argsort(positions, kind="stable")
    positions = positions[order]
    if (twice := positions[1:][np.diff(positions) == 0]).size:
        raise InputError(f"two records at position {twice[0]} are not next to each other; sort the file")
    indels = (each.indel_heterozygote for each in pieces if each.indel_heterozygote)
    return Columns(
        contig="",
        positions=positions,
        widths=np.concatenate([np.zeros(0, np.int64), *(each.widths for each in pieces)])[order],
        kinds=np.concatenate([np.zeros(0, np.uint8), *(each.kinds for each in pieces)])[order],
        references=np.concatenate([np.zeros(0, np.uint8), *(each.references for each in pieces)])[order],
        cells=np.concatenate([np.zeros((0, num_samples, 2), np.uint8), *(each.cells for each in pieces)])[
            order
        ],
        phase_sets=[change for each in pieces for change in each.phase_sets],
        indel_heterozygote=next(indels, None),
        failed_records=0,
        failed_calls=0,
    )


def _rows(samples: list[str], locus: Locus, pieces: list[Columns]) -> Rows:
    columns = _joined(pieces, len(samples))
    pieces.clear()
    sequenced, _ = locus.sequenced()
    calls = Calls(
        pairs=np.ascontiguousarray(columns.pairs.transpose(1, 2, 0)),
        unphased=np.ascontiguousarray(columns.unphased.T),
        phase_sets=tuple(columns.phase_sets),
        indel_heterozygote=columns.indel_heterozygote[0] if columns.indel_heterozygote else None,
    )
    return Rows(
        Coded(calls.pairs[:, 0] | calls.pairs[:, 1]),
        samples,
        positions=columns.positions,
        notes=tuple(locus.notes),
        sites_only=True,
        length=int(sequenced[1]) if sequenced else None,
        locus=locus.name,
        calls=calls,
        region=locus.region or (sequenced if locus.lists_all_called else None),
        located=True,
        widths=columns.widths,
        excluded=columns.kinds == Kind.FAILED,
        representative=columns.kinds == Kind.SUBSTITUTION,
        lists_all_called=locus.lists_all_called,
    )
