"""Reads the allele counts of any number of loci, streaming those that come in a VCF."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from coalescent._util.arrays import Alleles, Integers
from coalescent.alignments.alignment import GAP, Coded, Rows, align
from coalescent.alignments.coverage import sites_in
from coalescent.alignments.selection import leave_out_gappy, select
from coalescent.alignments.tallies import Tally
from coalescent.errors import InputError
from coalescent.io import reading
from coalescent.io.formats import VCF, binary_format, check_options
from coalescent.io.options import ReadOptions
from coalescent.io.parts import Part
from coalescent.io.source import Opened, Source, label_of, opened
from coalescent.io.vcf import tallies
from coalescent.io.vcf.loci import Locus, Splitter, is_autosomal
from coalescent.io.vcf.records import Columns, Header, Kind, scan
from coalescent.samples.dating import dates_of
from coalescent.samples.options import Settings

# A VCF of more text than this, over contigs longer than a locus, is not read into samples by default.
_GENOME_BYTES, _GENOME_SITES = 20_000_000, 1_000_000
_USUAL_COMPRESSION = 10
_WHOLE = Part(None, None, None, all_loci=True)
_SKETCH_SITES, _SKETCH_INDIVIDUALS, _SEED = 2000, 500, 1


def read_tallies(source: Source | Sequence[Source], **options: Unpack[ReadOptions]) -> list[Tally]:
    """The `Tally` of each locus that :func:`read_loci` would give, or of each block of a long contig.

    A VCF may be of any size. It is read once, or twice for ``max_missing``, and never held in memory.
    """
    part = reading.checked_part(options, all_loci=True)
    sources, notes = reading.files_of(source, options)
    streamed: list[Tally] = []
    loci: list[reading.Labelled] = []
    for each in sources:
        with reading.naming(label_of(each)), opened(each) as file:
            if binary_format(file.head) == VCF and (len(sources) == 1 or holds_genome(each, part)):
                streamed += _streamed(each, file, part, options)
            else:
                loci += reading.alignments_of(file, label_of(each), part, options)
    return streamed + [sample.tally for sample in (reading.samples_of(loci, options, notes) if loci else [])]


def holds_genome(source: Source, part: Part = _WHOLE) -> bool:
    """Whether it is a large VCF file, of which so long a part is wanted that it should be streamed."""
    if not isinstance(source, str | os.PathLike) or source == "-" or not os.path.isfile(source):
        return False
    if (size := os.path.getsize(source)) < _GENOME_BYTES / _USUAL_COMPRESSION:
        return False
    with reading.naming(label_of(source)), opened(source) as file:
        if binary_format(file.head) != VCF or (size < _GENOME_BYTES and not file.is_gzipped):
            return False
        header, records = scan(file.pieces(), part.contig, part.region)
        if 0 < _sites_wanted(header, part) <= _GENOME_SITES:
            return False
        # A file of one organelle often keeps the header of the whole genome.
        return any(
            is_autosomal(columns.contig) or columns.positions.max(initial=0) > _GENOME_SITES
            for columns in records
            if part.contig in (None, columns.contig)
        )


def _sites_wanted(header: Header, part: Part) -> int:
    """It is 0 if nothing says."""
    if part.region:
        return sites_in(part.region)
    whole = {contig: [(1.0, float(length))] for contig, length in header.contig_lengths.items() if length}
    chosen = (each for contig, each in (part.intervals or whole).items() if part.contig in (None, contig))
    return sum(sites_in(interval) for intervals in chosen for interval in intervals)


class _Sketcher(Splitter):
    """Keeps the genotypes of a random sample of the substitutions that pass: those with the least keys."""

    def __init__(self, header: Header, part: Part, samples: Integers) -> None:
        super().__init__(header, part)
        self._rng = np.random.default_rng(_SEED)
        self._samples = self._rng.permutation(samples)[:_SKETCH_INDIVIDUALS]
        self._keys, self._cells = [np.zeros(0)], [np.zeros((0, len(self._samples), 2), np.uint8)]
        self._bar, self._held = 1.0, 0

    def split(self, pieces: Iterator[Columns]) -> Iterator[tuple[Locus, Columns]]:
        for locus, columns in super().split(pieces):
            keys = self._rng.random(len(columns.kinds))
            taken = np.flatnonzero((keys < self._bar) & (columns.kinds == Kind.SUBSTITUTION))
            if taken.size:
                self._keys.append(keys[taken])
                self._cells.append(columns.cells[taken][:, self._samples])
                self._held += taken.size
            if self._held > 2 * _SKETCH_SITES:
                keys = np.concatenate(self._keys)
                kept = keys.argsort()[:_SKETCH_SITES]
                self._keys, self._cells = [keys[kept]], [np.concatenate(self._cells)[kept]]
                self._bar, self._held = keys[kept[-1]], _SKETCH_SITES
            yield locus, columns

    def sketch(self) -> Alleles:
        """A haploid call is written twice."""
        pairs = np.concatenate(self._cells) & GAP
        pairs = np.where(pairs == 0, pairs[..., :1], pairs)
        return np.asarray(pairs.reshape(len(pairs), 2 * len(self._samples)).T, np.uint8)


def _streamed(source: Source, file: Opened, part: Part, options: ReadOptions) -> list[Tally]:
    check_options(VCF, reading.format_options(options))
    header, records = scan(file.pieces(), part.contig, part.region)
    if options.get("counts") is not None:
        raise InputError("the samples of a VCF are individuals, which have no counts")
    # The samples are chosen as those of any alignment are, here one without columns.
    size = len(header.samples)
    people = align(Rows(Coded(np.zeros((size, 0), np.uint8)), header.samples, [2] * size, sites_only=True))
    [(_, people)], own = reading.with_metadata([("", people)], options)
    settings = Settings.of(own, people)
    selection = select(people, settings.root, (), own.get("population"), None, None)
    sampled, notes = np.isin(np.arange(size), selection.rows), people.notes + selection.notes
    if (most := own.get("max_missing")) is not None:
        if not isinstance(source, str | os.PathLike) or source == "-" or not os.path.isfile(source):
            raise InputError(
                "--max-missing (in Python, max_missing=) reads a VCF twice, so it must be a file"
            )
        with opened(source) as again:
            shares = tallies.missing_shares(scan(again.pieces(), part.contig, part.region)[1], size)
        notes += tuple(leave_out_gappy(people, sampled, shares, most))
    if dates_of(people, np.flatnonzero(sampled), own.get("dates")):
        raise InputError(
            "a frequency spectrum cannot use sampling dates; give --dates none (in Python, dates=)"
        )
    wanted = tallies.Wanted(
        samples=np.flatnonzero(sampled),
        outgroup=selection.outgroup,
        polarised=settings.root != "unknown",
        populations=selection.labels(people),
        mask=np.array(settings.mask, np.int64),
        length=settings.length,
        declared=settings.declared,
        notes=notes,
    )
    sketcher = _Sketcher(header, part, wanted.samples)
    blocks = tallies.stream(sketcher, records, wanted)
    return [replace(block, sketch=sketcher.sketch()) for block in blocks[:1]] + blocks[1:]
