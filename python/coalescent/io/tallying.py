"""Reads the allele counts of any number of loci, streaming those that come in a VCF."""

import os
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from coalescent.alignments.alignment import Coded, Rows, align
from coalescent.alignments.selection import leave_out_gappy, select
from coalescent.alignments.tallies import Tally
from coalescent.errors import InputError
from coalescent.io import reading
from coalescent.io.formats import VCF, binary_format, check_options
from coalescent.io.options import ReadOptions
from coalescent.io.parts import Part
from coalescent.io.source import Opened, Source, label_of, opened
from coalescent.io.vcf import tallies
from coalescent.io.vcf.loci import Splitter, is_autosomal
from coalescent.io.vcf.records import scan
from coalescent.samples.dating import dates_of
from coalescent.samples.options import Settings

# A VCF of more text than this, over contigs longer than a locus, is not read into samples by default.
_GENOME_BYTES, _GENOME_SITES = 20_000_000, 1_000_000
_USUAL_COMPRESSION = 10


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
            if binary_format(file.head) == VCF and (len(sources) == 1 or holds_genome(each)):
                streamed += _streamed(each, file, part, options)
            else:
                loci += reading.alignments_of(file, label_of(each), part, options)
    return streamed + [sample.tally for sample in (reading.samples_of(loci, options, notes) if loci else [])]


def holds_genome(source: Source) -> bool:
    """Whether it is a large VCF file of long contigs, which only :func:`read_tallies` should read."""
    if not isinstance(source, str | os.PathLike) or source == "-" or not os.path.isfile(source):
        return False
    if (size := os.path.getsize(source)) < _GENOME_BYTES / _USUAL_COMPRESSION:
        return False
    with reading.naming(label_of(source)), opened(source) as file:
        if binary_format(file.head) != VCF or (size < _GENOME_BYTES and not file.is_gzipped):
            return False
        header, records = scan(file.pieces(), None, None)
        if 0 < sum(length or 0 for length in header.contig_lengths.values()) <= _GENOME_SITES:
            return False
        # A file of one organelle often keeps the header of the whole genome.
        return any(
            is_autosomal(columns.contig) or columns.positions.max(initial=0) > _GENOME_SITES
            for columns in records
        )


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
    return tallies.stream(Splitter(header, part), records, wanted)
