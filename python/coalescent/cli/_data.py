"""The DATA argument and its options, shared by every command that takes a sample."""

import argparse
import os
import re
from functools import cache
from itertools import chain
from typing import Any, get_type_hints

from coalescent import datasets
from coalescent.errors import InputError
from coalescent.io.options import ReadOptions
from coalescent.io.reading import read
from coalescent.io.source import Source
from coalescent.samples.options import Flag
from coalescent.samples.sample import Sample


@cache
def _flags() -> dict[str, Flag]:
    hints = get_type_hints(ReadOptions, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a file of aligned sequences, - for standard input, or a bundled data set",
    )
    parser.set_defaults(more=[], rates=None)
    add_reading_options(parser)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the data")
    for name, flag in _flags().items():
        settings: dict[str, Any] = {"type": flag.parse, "metavar": flag.metavar, "choices": flag.choices}
        if name == "mask":
            settings |= {"type": _ranges, "action": "extend"}
        elif flag.metavar is None and flag.choices is None:
            settings = {"action": "store_const", "const": flag.off is None}
        group.add_argument(f"--{flag.off or name.replace('_', '-')}", dest=name, help=flag.help, **settings)


def data_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read` that the user gave."""
    options = {name: value for name in _flags() if (value := getattr(args, name)) is not None}
    if "mask" in options:
        options["mask"] = chain.from_iterable(options["mask"])
    return options


def input_files(args: argparse.Namespace) -> list[str | None]:
    data = ["/dev/stdin" if name == "-" else name for name in (args.data, *args.more)]
    return data + [getattr(args, name) for name, flag in _flags().items() if flag.metavar == "FILE"]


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
    return read(source, **data_options(args))


def _ranges(text: str) -> list[range]:
    ranges = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})(?:\s*-\s*(\d{1,18}))?\s*", part)
        positions = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not positions:
            raise argparse.ArgumentTypeError(f"{part!r} is not a position, or a range such as 303-315")
        ranges.append(positions)
    return ranges
