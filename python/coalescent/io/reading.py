"""Reads samples from files. Each format has a module whose ``parse`` yields the same ``Rows``."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

from coalescent import io
from coalescent._util.checks import whole_number
from coalescent._util.wording import listed
from coalescent.alignments.alignment import ASKS_FOR_LENGTH, BASES, Alignment, Region, Rows, align
from coalescent.alignments.calls import Zygosity
from coalescent.alignments.ploidy import may_be_diploid, zygosity
from coalescent.alignments.selection import check_mask, rows_named
from coalescent.errors import InputError
from coalescent.io._shared import choose
from coalescent.io.formats import parse
from coalescent.io.options import ReadOptions
from coalescent.io.parts import Part, crop, part_of
from coalescent.io.source import Opened, Source, content_of, label_of, opened, text_of
from coalescent.samples.dating import DATE_WORDS
from coalescent.samples.options import Options, check_names
from coalescent.samples.sample import Sample

# An alignment, with the name by which messages call it.
Labelled = tuple[str, Alignment]


def read(source: Source, **options: Unpack[ReadOptions]) -> Sample:
    """Reads the aligned sequences of one locus, telling their format from the content.

    Parameters
    ----------
    source
        A path, ``"-"`` for standard input, or a file opened in binary mode. Text must be UTF-8, and may be
        gzipped.
    contig, replicate
        Picks one of a VCF's contigs or another file's loci, or a replicate of ms output, counting from 1.
    region
        The first and last position to read: a pair, ``"100-900"`` or ``"chrM:100-900"``.
    bed
        A BED file, each of whose intervals is a locus.
    ancestor
        For a GENETREE sequence file, the file of ancestral characters.
    population_map, counts, dates
        The population, count or sampling date of each name: a dictionary, or a table in a file.
    options
        Those of :class:`Sample`. Conflicts never stop the reading: they are treated when an analysis starts.
    """
    part = checked_part(options, all_loci=False)
    with naming(label_of(source)), opened(source) as file:
        loci = alignments_of(file, label_of(source), part, options)
        if len(loci) > 1:
            raise InputError(f"the BED file has {len(loci):,} intervals, and one locus is needed")
    return samples_of(loci, options)[0]


def read_loci(source: Source | Sequence[Source], **options: Unpack[ReadOptions]) -> list[Sample]:
    """Reads every locus of a file, of a folder or of a list of those, with the options of :func:`read`.

    A locus is a file of one alignment, a contig of a VCF, an interval of ``bed``, or a locus of a MIGRATE,
    IMa or BEAST file. Whether rows are diploid is judged from all loci together.
    """
    part, loci = checked_part(options, all_loci=True), []
    sources, notes = files_of(source, options)
    for each in sources:
        with naming(label_of(each)), opened(each) as file:
            loci += alignments_of(file, label_of(each), part, options)
    return samples_of(loci, options, notes)


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Puts the name of the file or locus before any error about it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{label}: {error}") from None


def checked_part(options: ReadOptions, all_loci: bool) -> Part:
    """Checks the options' names, and keeps the mask, which may be an iterator, for every locus."""
    check_names(options, ReadOptions.__optional_keys__)
    options["mask"] = check_mask(options.get("mask"))
    return part_of(options.get("contig"), options.get("region"), options.get("bed"), all_loci)


def files_of(source: Source | Sequence[Source], options: ReadOptions) -> tuple[list[Source], tuple[str, ...]]:
    """The sources, with a folder's files of sequence data in its place, and a note of its other files."""
    given = list(source) if isinstance(source, list | tuple) else [cast(Source, source)]
    tables = {os.path.realpath(value) for value in options.values() if isinstance(value, str | os.PathLike)}
    files: list[Source] = []
    skipped = []
    for each in given:
        if not isinstance(each, str | os.PathLike) or each == "-" or not os.path.isdir(each):
            files.append(each)
            continue
        try:
            paths = sorted(path for path in Path(each).iterdir() if path.is_file() and path.name[0] != ".")
        except OSError as error:
            raise InputError(f"{os.fspath(each)} cannot be listed: {error.strerror}") from None
        others = [path for path in paths if os.path.realpath(path) not in tables]
        is_data = {
            path: io.outputs.data_format(path) is not None or not os.access(path, os.R_OK) for path in others
        }
        if not any(is_data.values()):
            raise InputError(f"the folder {os.fspath(each)} has no file of sequence data")
        files += [path for path in others if is_data[path]]
        skipped += [path.name for path in others if not is_data[path]]
    if not files:
        raise InputError("there is no file to read")
    return files, (f"Skipped files that hold no sequences: {listed(skipped)}.",) if skipped else ()


def format_options(options: ReadOptions) -> dict[str, object]:
    """Those of the given options that only some formats take."""
    given: dict[str, object] = {}
    if (replicate := options.get("replicate")) is not None:
        given["replicate"] = whole_number("the replicate", replicate, 1)
    if (ancestor := options.get("ancestor")) is not None:
        given["ancestor"] = text_of(content_of(ancestor))
    return given


def alignments_of(file: Opened, label: str, part: Part, options: ReadOptions) -> list[Labelled]:
    """The chosen loci of one file."""
    loci = parse(file, part, format_options(options), options.get("length") is not None)
    has_several = len(loci) > 1
    # The reader of a VCF has made the choice already.
    if loci[0].calls is None and (part.contig or not (part.all_loci or part.intervals)):
        loci = [_chosen(loci, part.contig)]
    found = []
    for rows in loci:
        name = f"{label}, locus {rows.locus}" if has_several else label
        try:
            alignment = align(rows)
        except InputError as error:
            raise InputError(f"locus {rows.locus}: {error}" if has_several else str(error)) from None
        if options.get("length") is not None:
            notes = tuple(note.removesuffix(ASKS_FOR_LENGTH) for note in alignment.notes)
            alignment = replace(alignment, notes=notes)
        if rows.calls is not None or rows.region:
            # A sex chromosome or an organelle has a ploidy of its own.
            is_apart = rows.calls is not None and not io.vcf.is_autosomal(
                (rows.locus or "").rsplit(":", 1)[0]
            )
            found.append((name, replace(alignment, pools_ploidy=not is_apart)))
        elif part.intervals:
            intervals = (
                part.intervals.get(rows.locus or "", []) if has_several else _of_one_contig(part.intervals)
            )
            found += [(f"{name}, {each[0]}-{each[1]}", crop(alignment, each)) for each in intervals]
        else:
            found.append((name, crop(alignment, part.region) if part.region else alignment))
    if not found:
        raise InputError(f"no interval is on one of its loci ({listed([rows.locus for rows in loci])})")
    return found


def _chosen(loci: list[Rows], contig: str | None) -> Rows:
    if contig is not None and loci[0].locus is None:
        raise InputError("the file has a single locus, so the option contig means nothing")
    names = [rows.locus or "" for rows in loci]
    return loci[names.index(choose("loci", names, contig))]


def _of_one_contig(intervals: dict[str, list[Region]]) -> list[Region]:
    if len(intervals) > 1:
        raise InputError(f"this is one alignment, but the BED file names several ({listed(list(intervals))})")
    return next(iter(intervals.values()))


def with_metadata(loci: list[Labelled], options: ReadOptions) -> tuple[list[Labelled], Options]:
    """The loci with what the user's tables say of them, and the options that are left for `Sample`."""
    names = {name for _, alignment in loci for name in alignment.names}
    own = cast(Options, {name: value for name, value in options.items() if name in Options.__optional_keys__})
    dates = options.get("dates")
    is_word = isinstance(dates, str) and dates in DATE_WORDS
    if dates is not None and not isinstance(dates, Mapping) and not is_word:
        own["dates"] = io.metadata.read_dates(dates, names)
    if (population_map := options.get("population_map")) is not None:
        labels, groups = io.metadata.read_populations(population_map, names)
        loci = [(label, io.metadata.with_populations(alignment, labels, groups)) for label, alignment in loci]
    if (given := options.get("counts")) is not None:
        counts = io.metadata.read_counts(given, names)
        for index, (label, alignment) in enumerate(loci):
            with naming(label):
                loci[index] = label, io.metadata.with_counts(alignment, counts, options.get("root"))
    return loci, own


def samples_of(loci: list[Labelled], options: ReadOptions, notes: tuple[str, ...] = ()) -> list[Sample]:
    loci, own = with_metadata(loci, options)
    alignments = [alignment for _, alignment in loci]
    if len(loci) > 1 and options.get("ploidy") is None and any(map(may_be_diploid, alignments)):
        alignments = _with_pooled_zygosity(alignments, check_mask(options.get("mask")), options.get("root"))
    if notes:
        alignments[0] = replace(alignments[0], notes=alignments[0].notes + notes)
    samples = []
    for (label, _), alignment in zip(loci, alignments, strict=True):
        with naming(label):
            samples.append(Sample._from_alignment(alignment, label, own))
    return samples


def _with_pooled_zygosity(
    alignments: list[Alignment], mask: tuple[int, ...], root: object
) -> list[Alignment]:
    """A locus with few heterozygotes, or none, is as diploid as the others, unless it is plainly haploid."""
    found = {}
    for index, alignment in enumerate(alignments):
        if alignment.pools_ploidy and alignment.alphabet == BASES and alignment.counts.max() <= 1:
            outgroups = rows_named(alignment.names, root) if isinstance(root, str) else []
            found[index] = zygosity(alignment, mask, next(iter(outgroups), None))
    pooled = {
        index: each for index, each in found.items() if alignments[index].calls or not each.are_rare(10)
    }
    total = sum(pooled.values(), Zygosity())
    # A haploid locus says nothing of the others if they are plainly diploid, and otherwise it does.
    if not total.are_common:
        total = sum(found.values(), Zygosity())
    return [
        replace(each, zygosity=total) if index in pooled else each for index, each in enumerate(alignments)
    ]
