"""``coalescent sample-stats``: a line of statistics for each replicate of ms output on standard input."""

import argparse
import sys

from coalescent import _core
from coalescent._util.checks import whole_number
from coalescent.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    layouts = parser.add_mutually_exclusive_group()
    layouts.add_argument(
        "subsample", nargs="?", type=int, help="also count the sites that vary in the first so many"
    )
    layouts.add_argument(
        "--table",
        action="store_true",
        help="bare columns: pi, ss, D, thetaH, H, then π within and between demes",
    )


def run(args: argparse.Namespace) -> None:
    if sys.stdin is None:
        raise InputError("standard input is closed")
    subsample = None if args.subsample is None else whole_number("the subsample", args.subsample, 1)
    reader, piece = _core.SampleStats(args.table, subsample), None
    while piece != b"":
        piece = sys.stdin.buffer.read1(2**18)  # type: ignore[union-attr]
        lines, fault = reader.feed(piece)
        sys.stdout.buffer.write(lines)
        if fault:
            raise InputError(fault)
