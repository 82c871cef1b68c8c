"""The options for several populations, and for a process written in Python."""

import argparse
from typing import Any

from coalescent.cli._options import numbers, words
from coalescent.cli._user_code import imported


def add_process_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--process", metavar="MODULE:NAME", help="a model of your own, as a Process in Python"
    )


def add_population_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("several populations, or a model of your own")
    group.add_argument("--sizes", type=numbers, metavar="A,B", help="relative to the N in θ (default: all 1)")
    group.add_argument(
        "--migration",
        metavar="MATRIX",
        help='as for ms -ma, such as "x 0.6 1 x": row i, column j is 4N times the share of population i that '
        "came from j each generation",
    )
    group.add_argument(
        "--population-order",
        type=words,
        metavar="A,B",
        help="the label of each row, sampled or not (default: by number, or else as they come in the data)",
    )
    add_process_option(group)


def model_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Those that the user gave."""
    names = ("sizes", "migration", "population_order")
    given = {name: value for name in names if (value := getattr(args, name, None)) is not None}
    return given if args.process is None else given | {"process": imported(args.process)}
