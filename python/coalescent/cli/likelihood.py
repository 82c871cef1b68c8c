"""``coalescent likelihood``."""

import argparse

from coalescent.cli._analysis import (
    add_analysis_options,
    analyse,
    analysis_options,
    numbers,
)
from coalescent.errors import InputError
from coalescent.inference.estimation import likelihood, likelihood_curve
from coalescent.inference.surface import likelihood_surface
from coalescent.models.grids import grid_points


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--theta",
        type=numbers,
        required=True,
        help="4Nμ per locus: a number, or a grid MIN:MAX:STEP with both ends",
    )
    add_analysis_options(parser, growth=numbers)


def run(args: argparse.Namespace) -> None:
    options = analysis_options(args)
    thetas = args.theta if len(args.theta) == 1 else grid_points(args.theta)
    if len(args.growth) > 1:
        if options.pop("method") not in ("auto", "mean-field"):
            raise InputError(f"the method {args.method!r} cannot handle growth; use 'mean-field'")
        del options["max_memory"]
        growths = grid_points(args.growth, from_zero=True)
        analyse(args, lambda data: likelihood_surface(data, thetas, growths, **options))
    elif len(args.theta) == 1:
        analyse(args, lambda data: likelihood(data, thetas[0], growth=args.growth[0], **options))
    else:
        analyse(args, lambda data: likelihood_curve(data, thetas, growth=args.growth[0], **options))
