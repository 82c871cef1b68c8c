"""``coalescent mle``."""

import argparse

from coalescent.cli._analysis import add_analysis_options, add_model_option, analyse
from coalescent.cli._options import grid, keywords
from coalescent.inference.estimation import mle


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--grid", "--theta", type=grid, metavar="MIN:MAX:STEP", help="also give the curve at these θ"
    )
    add_model_option(parser)
    add_analysis_options(parser, mle)


def run(args: argparse.Namespace) -> None:
    analyse(args, lambda data: mle(data, grid=args.grid, **keywords(args, mle)))
