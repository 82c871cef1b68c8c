"""Loads the data of an analysis, and runs it on them or on each of their populations."""

import argparse
import os
import re
from collections.abc import Callable
from typing import Any

from coalescent.cli._data import add_data_options, load_sample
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
    parser.set_defaults(model=None)
    if loci:
        more = "further loci, unlinked, for one joint result"
        parser.add_argument("more", nargs="*", default=[], metavar="DATA", help=more)
        parser.add_argument("--rates", type=numbers, metavar="A,B", help="the loci's relative mutation rates")
    parser.add_argument("--by-population", action="store_true", help="analyse each population apart")
    add_options(parser, function, *but)
    add_result_options(parser)


def load_data(args: argparse.Namespace, name: str) -> Data:
    listed = re.fullmatch(r"\d{1,10}(,\d{1,10})+", name, re.ASCII)
    if (listed or "^" in name) and not os.path.lexists(name):
        if args.model == "infinite-sites":
            raise InputError("allele counts can be analysed under the infinite-alleles model only")
        return AlleleCounts(map(int, name.split(",")) if listed else name)
    return _under_model(args, load_sample(args, name))


def _under_model(args: argparse.Namespace, sample: Sample) -> Data:
    return sample.alleles() if args.model == "infinite-alleles" else sample


def analyse(args: argparse.Namespace, analysis: Callable[[Any], Displayed]) -> None:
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
