"""``coalescent mle``."""

import argparse

from coalescent.cli._analysis import (
    add_analysis_options,
    add_estimate_options,
    analyse,
    analysis_options,
    numbers,
)
from coalescent.inference.estimation import mle


def configure(parser: argparse.ArgumentParser) -> None:
    add_estimate_options(parser)
    parser.add_argument(
        "--grid", "--theta", type=numbers, metavar="MIN:MAX:STEP", help="also give the curve at these θ"
    )
    parser.add_argument("--fit-growth", action="store_true", help="estimate growth too, and test it")
    add_analysis_options(parser)


def run(args: argparse.Namespace) -> None:
    options = analysis_options(args) | {"growth": args.growth, "fit_growth": args.fit_growth}
    analyse(args, lambda data: mle(data, level=args.level, correct=args.correct, grid=args.grid, **options))
