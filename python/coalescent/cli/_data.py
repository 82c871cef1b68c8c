"""The DATA argument and its options, shared by every command that takes a sample."""

import argparse
import os
import re
from itertools import chain

from coalescent import datasets
from coalescent.errors import InputError
from coalescent.gene_trees.conflicts import CHOICES
from coalescent.io.reading import read
from coalescent.io.source import Source
from coalescent.samples.sample import Sample


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a file of aligned sequences, - for standard input, or a bundled data set",
    )
    parser.set_defaults(more=[], rates=None)
    group = parser.add_argument_group("the data")
    group.add_argument(
        "--root",
        help="unknown (default for nucleotides), zeros (default for 0/1 data), consensus, "
        "or an outgroup's name",
    )
    group.add_argument(
        "--conflicts",
        choices=CHOICES,
        default="auto",
        help="for sites that break the infinite-sites model: split them if the guards allow (auto, the "
        "default), always split them, drop them, or refuse",
    )
    group.add_argument(
        "--non-recombining",
        action="store_true",
        help="the locus cannot recombine (mtDNA, Y): skip the test for recombination",
    )
    group.add_argument(
        "--mask",
        type=_ranges,
        action="extend",
        default=[],
        metavar="POSITIONS",
        help="positions to leave out, such as 16182,16183,303-315",
    )
    group.add_argument(
        "--max-missing",
        type=float,
        metavar="SHARE",
        help="first drop sequences that miss more than this, such as 0.1",
    )
    group.add_argument("--length", type=int, help="of the locus, where the file has only its variable sites")
    group.add_argument("--region", metavar="FIRST-LAST", help="read only these positions")
    group.add_argument("--contig", help="which contig of a VCF, or alignment of a BEAST file")
    group.add_argument("--replicate", type=int, metavar="N", help="which replicate of ms output, from 1")
    group.add_argument(
        "--ploidy",
        type=int,
        choices=[2],
        help="two sequences for each VCF sample, even if all are homozygous",
    )
    group.add_argument(
        "--ancestor", metavar="FILE", help="the ancestral characters of a GENETREE sequence file"
    )
    group.add_argument("--population-map", metavar="FILE", help="two columns: each name, and its population")
    group.add_argument("--population", metavar="NAME", help="analyse this population alone")


def input_files(args: argparse.Namespace) -> list[str | None]:
    return [
        *("/dev/stdin" if name == "-" else name for name in (args.data, *args.more)),
        args.ancestor,
        args.population_map,
    ]


def load_sample(args: argparse.Namespace, data: str | None = None) -> Sample:
    """The sample that DATA names. A file comes before a bundled data set of the same name."""
    data = data or args.data
    source: Source = data
    if data in datasets.names() and not os.path.isfile(data):
        source = datasets.open_file(data)
    elif data != "-" and not os.path.lexists(data):
        raise InputError(
            f"{data}: no such file, nor a bundled data set (those are {', '.join(datasets.names())})"
        )
    names = (
        "root conflicts population max_missing length contig region replicate ploidy ancestor population_map"
    )
    options = {name: getattr(args, name) for name in names.split()}
    return read(source, recombining=not args.non_recombining, mask=chain.from_iterable(args.mask), **options)


def _ranges(text: str) -> list[range]:
    ranges = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})(?:\s*-\s*(\d{1,18}))?\s*", part)
        positions = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not positions:
            raise argparse.ArgumentTypeError(f"{part!r} is not a position, or a range such as 303-315")
        ranges.append(positions)
    return ranges
