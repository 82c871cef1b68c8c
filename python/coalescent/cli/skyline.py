"""``coalescent skyline``."""

import argparse
from typing import Any

from coalescent._util.extras import require
from coalescent._util.files import write_text
from coalescent.cli._analysis import add_analysis_options, analyse
from coalescent.cli._data import load_tallies, names_genome
from coalescent.cli._options import keywords
from coalescent.cli._output import OutputFile, show
from coalescent.errors import InputError
from coalescent.inference.history.result import SkylineFit
from coalescent.inference.history.skyline import skyline


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--demes", type=OutputFile, metavar="FILE", help="write the median history as a demes model"
    )
    add_analysis_options(parser, skyline)


def run(args: argparse.Namespace) -> None:
    if args.demes and (args.by_population or args.generation_time is None):
        raise InputError("--demes is written for one population, and needs --generation-time")
    demes = require("demes", "demes") if args.demes else None
    options: dict[str, Any] = keywords(args, skyline) | {
        "inheritance": args.inheritance,
        "pool": bool(args.pool),
    }

    def analysis(data: Any) -> SkylineFit:
        fit = skyline(data, **options)
        if demes:
            write_text(args.demes, demes.dumps(fit.to_demes()))
        return fit

    if names_genome(args) and not args.by_population:
        show(args, analysis(load_tallies(args)))
    else:
        analyse(args, analysis)
