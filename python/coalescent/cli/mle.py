"""``coalescent mle``."""

import argparse
from typing import Any

from coalescent.cli._analysis import add_analysis_options, add_model_option, analyse
from coalescent.cli._data import load_tallies, names_genome
from coalescent.cli._options import grid, keywords
from coalescent.cli._output import OutputFile, show
from coalescent.errors import InputError
from coalescent.inference.estimation import mle
from coalescent.inference.fit import Fit
from coalescent.inference.spectrum import SpectrumFit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--grid", "--theta", type=grid, metavar="MIN:MAX:STEP", help="also give the curve at these θ"
    )
    parser.add_argument(
        "--spectrum",
        type=OutputFile,
        metavar="FILE",
        help="write the frequency spectrum for dadi and moments or, as .obs, for fastsimcoal",
    )
    add_model_option(parser)
    add_analysis_options(parser, mle)


def run(args: argparse.Namespace) -> None:
    options: dict[str, Any] = keywords(args, mle) | {
        "grid": args.grid,
        "inheritance": args.inheritance,
        "pool": bool(args.pool),
    }
    if args.spectrum and (args.by_population or options.setdefault("method", "spectrum") != "spectrum"):
        raise InputError("--spectrum is written for one population, by the method 'spectrum'")

    def analysis(data: Any) -> Fit:
        fit = mle(data, **options)
        if args.spectrum and isinstance(fit, SpectrumFit):
            fit.spectrum.write(args.spectrum, force=args.force)
        return fit

    if names_genome(args) and not args.by_population:
        show(args, analysis(load_tallies(args)))
    else:
        analyse(args, analysis)
