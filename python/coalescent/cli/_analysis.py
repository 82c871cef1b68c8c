"""The options that choose a method and say how long it runs."""

import argparse
import os
import re
from collections.abc import Callable
from typing import Any

from coalescent._util.memory import DEFAULT_GB
from coalescent.cli._data import add_data_options, load_sample
from coalescent.cli._output import add_result_options, emit, save, show
from coalescent.engines.importance.proposals import NAMES
from coalescent.errors import InputError, UnreliableError
from coalescent.results.display import Displayed
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument(
        "--model",
        choices=("infinite-sites", "infinite-alleles"),
        help="default: infinite-sites, unless DATA is allele counts such as 19,8,5 or 1^2_3^1",
    )
    parser.add_argument(
        "--max-memory",
        type=float,
        default=DEFAULT_GB,
        metavar="GB",
        help=f"for exact sums (default: {DEFAULT_GB:g})",
    )


def load_data(args: argparse.Namespace, name: str) -> Data:
    listed = re.fullmatch(r"\d{1,10}(,\d{1,10})+", name, re.ASCII)
    if (listed or "^" in name) and not os.path.lexists(name):
        if args.model == "infinite-sites":
            raise InputError("allele counts can be analysed under the infinite-alleles model only")
        return AlleleCounts(map(int, name.split(",")) if listed else name)
    return _under_model(args, load_sample(args, name))


def _under_model(args: argparse.Namespace, sample: Sample) -> Data:
    return sample.alleles() if args.model == "infinite-alleles" else sample


def add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the run")
    group.add_argument("--draws", type=float, metavar="N", help="stop after this many genealogies")
    group.add_argument("--seconds", type=float, metavar="S", help="stop after drawing for this long")
    group.add_argument("--seed", type=int, help="repeats a run, on any number of threads")
    group.add_argument("--threads", type=int, metavar="N", help="default: every core")
    add_result_options(parser)


def run_options(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "draws": args.draws,
        "seconds": args.seconds,
        "random_seed": args.seed,
        "num_threads": args.threads,
    }


def add_sampling_options(parser: argparse.ArgumentParser, growth: Callable[[str], object] = float) -> None:
    parser.add_argument(
        "--growth", type=growth, default="0", help="exponential, per 4N generations (default: 0)"
    )
    parser.add_argument("--method", default="auto", help=f"{NAMES} (default: auto)")
    parser.add_argument(
        "--standard-error",
        type=float,
        metavar="E",
        help="of the log-likelihood, at which to stop (default: 0.01)",
    )


def add_estimate_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--level", type=float, default=0.95, help="of intervals (default: 0.95)")
    parser.add_argument(
        "--uncorrected",
        dest="correct",
        action="store_false",
        help="do not allow for the hidden mutations of split sites",
    )


def add_analysis_options(parser: argparse.ArgumentParser, growth: Callable[[str], object] = float) -> None:
    add_model_options(parser)
    parser.add_argument(
        "more", nargs="*", default=[], metavar="DATA", help="further loci, unlinked, for one joint result"
    )
    parser.add_argument("--rates", type=number_list, metavar="A,B", help="the loci's relative mutation rates")
    add_sampling_options(parser, growth)
    add_population_option(parser)
    add_run_options(parser)


def analysis_options(args: argparse.Namespace) -> dict[str, Any]:
    return run_options(args) | {
        "method": args.method,
        "standard_error": args.standard_error,
        "max_memory": args.max_memory,
    }


def numbers(text: str) -> list[float]:
    """A number, or several with colons between."""
    try:
        return [float(part) for part in text.split(":")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, or a grid such as 1:10:0.1") from None


def number_list(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def add_population_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--by-population", action="store_true", help="analyse each population apart")


def analyse(args: argparse.Namespace, analysis: Callable[[Data | Loci], Displayed]) -> None:
    """Shows the analysis of DATA, or of each of its populations. One that fails does not stop the others."""
    several = args.more or args.rates
    if not args.by_population:
        loci = [load_data(args, name) for name in (args.data, *args.more)]
        show(
            args,
            analysis(Loci(loci, args.rates) if several else loci[0]),
            [each for each in loci if isinstance(each, Sample)],
        )
        return
    if several:
        raise InputError("several loci are analysed for one population; choose it with --population")
    sample = load_sample(args)
    if not sample.populations:
        raise InputError("the data have no population labels; give them with --population-map")
    texts, records, notes, results = [], {}, [], {}
    for label in sample.population_sizes:
        try:
            result = results[f"population {label}"] = analysis(
                _under_model(args, sample.with_options(population=label))
            )
            text, records[label] = result.summary(), result.to_dict()
            notes += [f"{label}: {note}" for note in result.notes]
        except (InputError, UnreliableError) as error:
            text, records[label] = f"no result: {error}", {"error": str(error)}
        texts.append(f"population {label}\n{text}")
    if all("error" in record for record in records.values()):
        raise InputError(f"no population gave a result; {texts[0]}".replace("\nno result", ""))
    emit(args, "\n\n".join(texts), {"populations": records}, notes)
    save(
        args,
        results,
        [sample],
        [f"{label}: {each['error']}" for label, each in records.items() if "error" in each],
    )
