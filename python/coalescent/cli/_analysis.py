"""Loads the data of an analysis, and runs it on them or on each of their populations."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from coalescent.cli._data import add_data_options, load_sample, load_samples
from coalescent.cli._options import add_options, numbers
from coalescent.cli._output import add_result_options, emit, save, show
from coalescent.errors import InputError, UnreliableError
from coalescent.results.display import Displayed
from coalescent.samples.alleles import AlleleCounts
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
    """A population that gives no result does not stop the others."""
    if not all(sample.populations for sample in samples):
        raise InputError("the data have no population labels; give them with --population-map")
    if getattr(args, "trace", None):
        raise InputError("a trace is written for one population; choose it with --population")
    texts, records, notes, results, failures = [], {}, [], {}, []
    for label in dict.fromkeys(label for sample in samples for label in sample.population_sizes):
        try:
            loci = [
                each for each in samples if args.rates or each.population_sizes.get(label, 0) > 1
            ] or samples
            result = analysis(
                _together(args, [_under_model(args, each.with_options(population=label)) for each in loci])
            )
        except (InputError, UnreliableError) as error:
            text, records[label] = f"no result: {error}", {"error": str(error)}
            failures.append(f"{label}: {error}")
        else:
            text, records[label] = result.summary(), result.to_dict() if args.json else {}
            results[f"population {label}"] = result
            notes += [f"{label}: {note}" for note in result.notes]
        texts.append(f"population {label}\n{text}")
    if not results:
        raise InputError(f"no population gave a result; population {failures[0]}")
    emit(args, "\n\n".join(texts), {"populations": records}, notes)
    save(args, results, samples, failures)
