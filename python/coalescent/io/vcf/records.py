"""A VCF's header, and its records as columns of cells.

The core decodes the records. cyvcf2 and pysam have no wheels for Windows and cannot read a Python stream, and
scikit-allel is no longer developed.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Alleles, Flags, Integers
from coalescent.alignments.alignment import GAP, Region
from coalescent.errors import InputError
from coalescent.io.source import check_size, text_of

# Added to the first cell of a call without phase.
_UNPHASED = 32


class Kind(IntEnum):
    """What a column tells, as in the core."""

    FAILED = 0
    UNTYPED = 1
    INVARIANT = 2
    SUBSTITUTION = 3
    INDEL = 4


@dataclass(frozen=True)
class Header:
    samples: list[str]
    contig_lengths: dict[str, int | None]


@dataclass(frozen=True, eq=False)
class Columns:
    """Successive columns of one contig. ``cells`` are by column, sample and copy."""

    contig: str
    positions: Integers
    widths: Integers
    kinds: Alleles
    references: Alleles
    cells: Alleles
    phase_sets: list[tuple[int, int, str]]
    indel_heterozygote: tuple[int, int] | None
    failed_records: int
    failed_calls: int

    def within(self, first: float, last: float) -> Self:
        """Those in a region, with each block cut to it."""
        starts = np.maximum(self.positions, math.ceil(first))
        ends = np.minimum(self.positions + self.widths - 1, math.floor(min(last, 2**62)))
        inside = starts <= ends
        indel = self.indel_heterozygote
        return replace(
            self,
            positions=starts[inside],
            widths=(ends - starts + 1)[inside],
            kinds=self.kinds[inside],
            references=self.references[inside],
            cells=self.cells[inside],
            phase_sets=[change for change in self.phase_sets if first <= change[0] <= last],
            indel_heterozygote=indel if indel and first <= indel[0] <= last else None,
        )

    @property
    def pairs(self) -> Alleles:
        """The cells, without their marks of phase."""
        return np.asarray(self.cells & GAP)

    @cached_property
    def merged(self) -> Alleles:
        """One cell for each column and sample, with the bases of both copies."""
        return np.asarray((self.cells[..., 0] | self.cells[..., 1]) & GAP)

    @property
    def unphased(self) -> Flags:
        """By column and sample, the heterozygotes without phase."""
        return np.asarray((self.cells[..., 0] >= _UNPHASED) & (np.bitwise_count(self.merged) == 2))


def scan(
    pieces: Iterator[bytes], contig: str | None, region: Region | None
) -> tuple[Header, Iterator[Columns]]:
    """Reads the header at once, and the records as they are asked for."""
    blocks, head = _whole_lines(pieces), b""
    end = None
    for block in blocks:
        head += block
        check_size(len(head))
        if end := re.search(rb"(?m)^[ \t]*(?:#CHROM.*|[^#\s\xef].*)\n?", head):
            break
    text = text_of(head[: end.end()]) if end else ""
    names = text.strip().rpartition("\n")[2].strip()
    samples = [name.strip() for name in names.split("\t")[9:]] if names.startswith("#CHROM") else []
    if not end or not samples:
        raise InputError("the VCF has no #CHROM line that names its samples, with tabs between")
    scanner = _core.VcfScanner(samples, text.count("\n"), contig, region or (0, math.inf))

    def columns(rest: bytes) -> Iterator[Columns]:
        for block in chain([rest], blocks):
            yield from (Columns(**fields) for fields in scanner.scan(block, False))
        yield from (Columns(**fields) for fields in scanner.scan(b"", True))

    return Header(samples, _contig_lengths(text)), columns(head[end.end() :])


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        if b"\n" not in piece:
            piece = piece.replace(b"\r", b"\n")
        end = piece.rfind(b"\n") + 1
        if end:
            yield rest + memoryview(piece)[:end]
            rest = b""
        rest += piece[end:]
        check_size(len(rest))
    yield rest


def _contig_lengths(header: str) -> dict[str, int | None]:
    lengths = {}
    for fields in re.findall(r"(?m)^[ \t]*##contig=<(.*)>", header):
        name = re.search(r"(?:^|,)\s*ID=([^,]+)", fields)
        length = re.search(r"(?i)(?:^|,)\s*length=([0-9]{1,15})(?:,|$)", fields)
        if name:
            lengths[name[1]] = (int(length[1]) or None) if length else None
    return lengths
