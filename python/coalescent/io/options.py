"""The options that say what to read from a file. Each is a keyword of `read` and a flag of the commands."""

from collections.abc import Mapping
from typing import Annotated

from coalescent.alignments.alignment import Region
from coalescent.io.source import Source
from coalescent.samples.options import Flag, Options


class ReadOptions(Options, total=False):
    """The options of :func:`read`, which include those of :class:`Sample`."""

    region: Annotated[str | Region | None, Flag("read only these positions", "FIRST-LAST")]
    contig: Annotated[str | None, Flag("which contig of a VCF, or locus of a file of several", "NAME")]
    replicate: Annotated[int | None, Flag("which replicate of ms output, from 1", "N", int)]
    bed: Annotated[Source | None, Flag("read each interval of this BED file as a locus", "FILE")]
    counts: Annotated[
        Source | Mapping[str, int] | None, Flag("a table of each haplotype's name and its count", "FILE")
    ]
    ancestor: Annotated[Source | None, Flag("the ancestral characters of a GENETREE sequence file", "FILE")]
    population_map: Annotated[
        Source | Mapping[str, str] | None, Flag("a table of each name and its population", "FILE")
    ]
