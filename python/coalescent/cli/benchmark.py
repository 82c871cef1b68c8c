"""``coalescent benchmark``."""

import argparse

from coalescent.cli._analysis import add_run_options, number_list, run_options
from coalescent.cli._output import show
from coalescent.workbench.race import CONTENDERS
from coalescent.workbench.race_grid import benchmark


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--thetas", type=number_list, default="1,3,5", help="default: %(default)s")
    parser.add_argument("--sizes", type=number_list, default="50,75,100", help="default: %(default)s")
    parser.add_argument("--data-sets", type=int, default=3, help="for each θ and size (default: %(default)s)")
    parser.add_argument("--methods", default=",".join(CONTENDERS), help="default: %(default)s")
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    options = {name: value for name, value in run_options(args).items() if value is not None}
    grid = {"thetas": args.thetas, "sizes": args.sizes, "data_sets": args.data_sets}
    show(args, benchmark(methods=args.methods.split(","), **grid, **options))
