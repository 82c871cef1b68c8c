"""Loads the data of an analysis, and runs it on them or on each of their populations."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from coalescent.cli._data import add_data_options, load_sample, load_samples
from coalescent.cli._options import add_options, numbers
from coalescent.cli._output import add_result_options, emit, save, show
from coalescent.errors import InputError
from coalescent.results.display import Displayed
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.apart import each_population, population_sizes
from coalescent.samples.data import Data
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        choices=("infinite-sites", "infinite-alleles"),
        help="infinite-alleles uses only the number of copies of each sequence, as does DATA such as 19,8,5",
    )


def add_analysis_options(
    parser: argparse.ArgumentParser, function: Callable[..., object], *but: str, loci: bool = True
) -> None:
    """Adds DATA with its options, and the function's own options ``but`` those named."""
    add_data_options(parser)
    parser.set_defaults(model=None, takes_loci=loci)
    if loci:
        more = "further loci, unlinked, for one joint result"
        parser.add_argument("more", nargs="*", default=[], metavar="DATA", help=more)
        parser.add_argument("--rates", type=numbers, metavar="A,B", help="the loci's relative mutation rates")
    parser.add_argument("--by-population", action="store_true", help="analyse each population apart")
    add_options(parser, function, *but)
    add_result_options(parser)


def _allele_counts(args: argparse.Namespace, name: str) -> AlleleCounts | None:
    """DATA may be counts of alleles, such as 19,8,5 or 1^2_3^1."""
    is_list = re.fullmatch(r"\d{1,10}(,\d{1,10})+", name, re.ASCII)
    if not (is_list or "^" in name) or os.path.lexists(name):
        return None
    if args.model == "infinite-sites":
        raise InputError("allele counts can be analysed under the infinite-alleles model only")
    return AlleleCounts(map(int, name.split(",")) if is_list else name)


def load_data(args: argparse.Namespace, name: str) -> Data:
    """The one locus that a DATA argument names."""
    return _allele_counts(args, name) or _under_model(args, load_sample(args, name))


def _under_model(args: argparse.Namespace, sample: Sample) -> Data:
    if sample.dates and args.model == "infinite-alleles":
        raise InputError("the infinite-alleles model cannot use sampling dates; --dates none ignores them")
    return sample.alleles() if args.model == "infinite-alleles" else sample


def _together(args: argparse.Namespace, loci: Sequence[Data]) -> Data | Loci:
    return Loci(loci, args.rates) if len(loci) > 1 or args.rates else loci[0]


def analyse(args: argparse.Namespace, analysis: Callable[[Any], Displayed]) -> None:
    """Shows the analysis of DATA, or of each of its populations."""
    names = [args.data, *args.more]
    if any(_allele_counts(args, name) for name in names) and not args.by_population:
        show(args, analysis(_together(args, [load_data(args, name) for name in names])))
        return
    samples = load_samples(args) if args.takes_loci else [load_sample(args)]
    if args.by_population:
        _analyse_apart(args, analysis, samples)
    else:
        show(args, analysis(_together(args, [_under_model(args, each) for each in samples])), samples)


def _analyse_apart(
    args: argparse.Namespace, analysis: Callable[[Any], Displayed], samples: list[Sample]
) -> None:
    if getattr(args, "trace", None):
        raise InputError("a trace is written for one population; choose it with --population")
    labels = list(population_sizes(samples))
    results, refusals = each_population(
        samples,
        labels,
        lambda _, loci: analysis(_together(args, [_under_model(args, each) for each in loci])),
        needs_every_locus=bool(args.rates),
    )
    failures = [f"{label}: {error}" for label, error in refusals.items()]
    if not results:
        raise InputError(f"no population gave a result; population {failures[0]}")
    texts = {label: result.summary() for label, result in results.items()}
    texts |= {label: f"no result: {error}" for label, error in refusals.items()}
    records = {label: result.to_dict() if args.json else {} for label, result in results.items()}
    records |= {label: {"error": str(error)} for label, error in refusals.items()}
    emit(
        args,
        "\n\n".join(f"population {label}\n{texts[label]}" for label in labels),
        {"populations": {label: records[label] for label in labels}},
        [f"{label}: {note}" for label, result in results.items() for note in result.notes],
    )
    save(args, {f"population {label}": result for label, result in results.items()}, samples, failures)
