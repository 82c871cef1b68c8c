"""``coalescent likelihood``."""

import argparse

from coalescent.cli._analysis import add_analysis_options, add_model_option, analyse
from coalescent.cli._models import add_population_options, model_keywords
from coalescent.cli._options import grid, keywords
from coalescent.errors import InputError
from coalescent.inference.likelihoods import likelihood, likelihood_curve
from coalescent.inference.surface import likelihood_surface
from coalescent.models.grids import grid_points


def configure(parser: argparse.ArgumentParser) -> None:
    either = "a number, or a grid MIN:MAX:STEP with both ends"
    parser.add_argument("--theta", type=grid, required=True, help=f"4Nμ per locus: {either}")
    parser.add_argument("--growth", type=grid, default="0", help=f"exponential, per 4N generations: {either}")
    add_model_option(parser)
    add_population_options(parser)
    add_analysis_options(parser, likelihood, "theta", "growth", "sizes")


def run(args: argparse.Namespace) -> None:
    thetas = args.theta if len(args.theta) == 1 else grid_points(args.theta)
    model = model_keywords(args)
    if len(args.growth) > 1:
        if model:
            raise InputError("growth cannot be combined with several populations or a process")
        growths = grid_points(args.growth, from_zero=True)
        analyse(
            args, lambda data: likelihood_surface(data, thetas, growths, **keywords(args, likelihood_surface))
        )
        return
    options = keywords(args, likelihood, "theta", "growth", "sizes") | model | {"growth": args.growth[0]}
    if len(args.theta) == 1:
        analyse(args, lambda data: likelihood(data, thetas[0], **options))
    else:
        analyse(args, lambda data: likelihood_curve(data, thetas, **options))
