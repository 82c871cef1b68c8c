"""``coalescent compare``."""

import argparse

from coalescent.cli._analysis import (
    add_model_options,
    add_population_option,
    add_run_options,
    analyse,
    run_options,
)
from coalescent.samples.data import checked_data
from coalescent.workbench.race import CONTENDERS, compare


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--theta", type=float, required=True, help="4Nμ per locus")
    add_model_options(parser)
    parser.add_argument(
        "--methods", type=lambda text: text.split(","), help=f"default: {','.join(CONTENDERS)}"
    )
    parser.add_argument(
        "--exact", type=float, help="the exact log-likelihood (default: computed if that is quick)"
    )
    add_population_option(parser)
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    options = {"methods": args.methods, "exact": args.exact, **run_options(args)}
    analyse(args, lambda data: compare(checked_data(data), args.theta, **options))
