"""``coalescent posterior``."""

import argparse

from coalescent.cli._analysis import add_analysis_options, add_estimate_options, analyse
from coalescent.errors import InputError
from coalescent.inference.bayes import posterior
from coalescent.models.priors import parse_distribution


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prior", help="from scipy.stats, as in 'uniform(1, 19)' (default: 1/θ)")
    add_estimate_options(parser)
    add_analysis_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.draws or args.seconds:
        raise InputError("a posterior draws until its curve is known; set --standard-error instead")
    prior = args.prior and parse_distribution(args.prior)
    options = {
        name: getattr(args, name) for name in ("growth", "level", "correct", "method", "standard_error")
    }
    analyse(
        args, lambda data: posterior(data, prior, random_seed=args.seed, num_threads=args.threads, **options)
    )
