"""The DATA argument and its options, shared by every command that takes a sample."""

import argparse
import os
import re
from functools import cache
from itertools import chain
from typing import Any, get_type_hints

from coalescent import datasets, io
from coalescent.alignments.tallies import Tally
from coalescent.errors import InputError
from coalescent.io.options import ReadOptions
from coalescent.io.parts import part_of
from coalescent.io.reading import read, read_loci
from coalescent.io.source import Source
from coalescent.models.inheritance import UNIPARENTAL
from coalescent.samples.options import Flag
from coalescent.samples.sample import Sample


@cache
def reading_flags() -> dict[str, Flag]:
    """By keyword, the options of `read`."""
    hints = get_type_hints(ReadOptions, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a file of sequences, a folder of them, - for standard input, or a bundled data set",
    )
    parser.set_defaults(more=[], rates=None)
    add_reading_options(parser)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the data")
    for name, flag in reading_flags().items():
        settings: dict[str, Any] = {"type": flag.parse, "metavar": flag.metavar, "choices": flag.choices}
        if name == "mask":
            settings |= {"type": _ranges, "action": "extend"}
        elif flag.metavar is None and flag.choices is None:
            settings = {"action": "store_const", "const": flag.off is None}
        group.add_argument(f"--{flag.off or name.replace('_', '-')}", dest=name, help=flag.help, **settings)


def data_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read` that the user gave."""
    options = {name: value for name in reading_flags() if (value := getattr(args, name)) is not None}
    if "mask" in options:
        options["mask"] = chain.from_iterable(options["mask"])
    return options


def input_files(args: argparse.Namespace) -> list[str | None]:
    """The files that the command reads, so that no output replaces one."""
    files = ["/dev/stdin" if name == "-" else name for name in (args.data, *args.more)]
    files.append(getattr(args, "demography", None))
    return files + [getattr(args, name) for name, flag in reading_flags().items() if flag.metavar == "FILE"]


def _source(data: str) -> Source:
    """What DATA names. A file comes before a bundled data set of the same name."""
    if data in datasets.names() and not os.path.isfile(data):
        return datasets.open_file(data)
    if data != "-" and not os.path.lexists(data):
        raise InputError(
            f"{data}: no such file, nor a bundled data set (those are {', '.join(datasets.names())})"
        )
    return data


def load_sample(args: argparse.Namespace, data: str | None = None) -> Sample:
    """The one locus that DATA names."""
    return read(_source(data or args.data), **data_options(args))


def load_samples(args: argparse.Namespace) -> list[Sample]:
    """Every locus of every DATA argument."""
    return read_loci([_source(data) for data in (args.data, *args.more)], **data_options(args))


def load_tallies(args: argparse.Namespace) -> list[Tally]:
    """The allele counts of every locus of every DATA argument. A VCF is streamed."""
    if args.rates:
        raise InputError("--rates cannot be given for a streamed genome, whose sites all have one rate")
    return io.tallying.read_tallies([_source(data) for data in (args.data, *args.more)], **data_options(args))


def names_genome(args: argparse.Namespace) -> bool:
    """Whether some DATA is so large a VCF, and so much of it is wanted, that it should be streamed.

    A locus that cannot recombine is not, since its haplotypes say much more than its counts of alleles.
    """
    if args.recombining is False or args.inheritance in UNIPARENTAL:
        return False
    # A BED file may come through a pipe, which can be read only once.
    part = part_of(args.contig, args.region, args.bed if os.path.isfile(args.bed or "") else None, True)
    return any(io.tallying.holds_genome(data, part) for data in (args.data, *args.more))


def _ranges(text: str) -> list[range]:
    ranges = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})(?:\s*-\s*(\d{1,18}))?\s*", part)
        positions = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not positions:
            raise argparse.ArgumentTypeError(f"{part!r} is not a position, or a range such as 303-315")
        ranges.append(positions)
    return ranges
