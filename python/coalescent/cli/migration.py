"""``coalescent migration``."""

import argparse

from coalescent._util.extras import require
from coalescent.cli._analysis import add_analysis_options, analyse
from coalescent.cli._options import keywords, words
from coalescent.cli._output import OutputFile
from coalescent.errors import InputError
from coalescent.inference.migration.migration import migration
from coalescent.inference.migration.result import Migration
from coalescent.samples.sample import Sample


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--zero",
        nargs=2,
        action="append",
        default=[],
        metavar=("FROM", "INTO"),
        help="no migrant goes from the first population into the second, forwards in time",
    )
    parser.add_argument(
        "--population-order",
        type=words,
        metavar="A,B",
        help="as the stepping stones lie (default: as in the data); a new label is an unsampled population",
    )
    parser.add_argument("--demes", type=OutputFile, metavar="FILE", help="write the fitted model for demes")
    add_analysis_options(parser, migration)


def run(args: argparse.Namespace) -> None:
    if args.by_population:
        raise InputError("migration needs the populations together, so it has no --by-population")
    if args.demes:
        require("demes", "demes")
    results: list[Migration] = []

    def analysis(sample: Sample) -> Migration:
        options = keywords(args, migration)
        results.append(migration(sample, zero=args.zero, population_order=args.population_order, **options))
        return results[0]

    analyse(args, analysis)
    # The result is printed first, so a model that demes cannot hold spares it.
    if args.demes:
        results[0].write_demes(args.demes)
