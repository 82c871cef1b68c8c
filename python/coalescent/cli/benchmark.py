"""``coalescent benchmark``."""

import argparse

from coalescent.cli._options import add_options, keywords, numbers
from coalescent.cli._output import add_result_options, show
from coalescent.workbench.race_grid import benchmark


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--thetas", type=numbers, default="1,3,5", help="default: %(default)s")
    add_options(parser, benchmark)
    add_result_options(parser)


def run(args: argparse.Namespace) -> None:
    show(args, benchmark(thetas=args.thetas, **keywords(args, benchmark)))
