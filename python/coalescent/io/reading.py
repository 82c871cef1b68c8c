"""Reads a sample from a file. Each format has a module whose ``parse`` yields the same ``Rows``."""

from dataclasses import replace
from typing import Unpack, cast

from coalescent._util.checks import whole_number
from coalescent.alignments.alignment import align
from coalescent.errors import InputError
from coalescent.io.formats import parse
from coalescent.io.options import ReadOptions
from coalescent.io.parts import crop, parse_region, with_populations
from coalescent.io.source import Source, content_of, label_of, text_of
from coalescent.samples.options import Options, check_names
from coalescent.samples.sample import Sample


def read(source: Source, **options: Unpack[ReadOptions]) -> Sample:
    """Reads aligned sequences, telling their format from the content.

    Parameters
    ----------
    source
        A path, ``"-"`` for standard input, or a file opened in binary mode. Text must be UTF-8, and may be
        gzipped.
    contig, replicate
        Picks one of a VCF's contigs or a BEAST file's alignments, or a replicate of ms output, counting from
        1.
    region
        The first and last position to read: a pair, ``"100-900"`` or ``"chrM:100-900"``.
    ploidy
        2 gives two sequences for each sample of a VCF, even where nobody is heterozygous.
    ancestor
        For a GENETREE sequence file, the file of ancestral characters.
    population_map
        The population of each name: a dictionary, or a file of two columns.
    options
        Those of :class:`Sample`. Conflicts never stop the reading: they are treated when an analysis starts.
    """
    label = label_of(source)
    check_names(options, ReadOptions.__optional_keys__)
    contig, span = parse_region(options.get("contig"), options.get("region"))
    replicate, ploidy, ancestor = options.get("replicate"), options.get("ploidy"), options.get("ancestor")
    given = {
        "contig": contig,
        "replicate": None if replicate is None else whole_number("the replicate", replicate, 1),
        "ploidy": None if ploidy is None else whole_number("the ploidy", ploidy, 2, 2),
    }
    try:
        given["ancestor"] = None if ancestor is None else text_of(content_of(ancestor))
        rows = parse(
            content_of(source), span, {name: value for name, value in given.items() if value is not None}
        )
        alignment = align(rows)
        if span:
            alignment = crop(alignment, span)
        if (population_map := options.get("population_map")) is not None:
            alignment = replace(alignment, populations=with_populations(alignment.names, population_map))
        own = {name: value for name, value in options.items() if name in Options.__optional_keys__}
        return Sample._from_alignment(alignment, label, cast(Options, own))
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
