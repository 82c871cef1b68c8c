"""``coalescent ancestry``."""

import argparse
from typing import Any

from coalescent._util.files import replacing, write_text
from coalescent.cli._analysis import (
    add_estimate_options,
    add_population_option,
    add_run_options,
    add_sampling_options,
    analyse,
    run_options,
)
from coalescent.cli._data import add_data_options
from coalescent.errors import InputError
from coalescent.inference.ages.ancestry import ancestry
from coalescent.inference.ages.result import Ancestry
from coalescent.models.priors import parse_distribution


def _group(text: str) -> tuple[str, list[str] | str]:
    name, equals, members = text.partition("=")
    return name, members.split(",") if equals else name


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.set_defaults(model=None)
    parser.add_argument("--theta", type=float, help="4Nμ per locus (default: integrate over it)")
    parser.add_argument("--prior", help="for θ, from scipy.stats, as in 'uniform(1, 19)' (default: 1/θ)")
    add_estimate_options(parser)
    parser.add_argument(
        "--group",
        type=_group,
        action="append",
        metavar="NAME=A,B",
        help="date the ancestor of these sequences, or of the population NAME",
    )
    years = parser.add_argument_group("years and individuals")
    years.add_argument("--mutation-rate", type=float, metavar="RATE", help="per locus per year")
    years.add_argument("--site-mutation-rate", type=float, metavar="RATE", help="per site per year")
    years.add_argument(
        "--mutation-rate-sd", type=float, metavar="SD", help="the uncertainty of either, taken as log-normal"
    )
    years.add_argument("--generation-time", type=float, metavar="YEARS")
    trees = parser.add_argument_group("genealogies")
    trees.add_argument("--newick", metavar="FILE", help="write genealogies from the posterior, one a line")
    trees.add_argument("--genealogies", type=int, default=100, metavar="N", help="how many (default: 100)")
    trees.add_argument("--tskit", metavar="FILE", help="write one, with its mutations, as a tree sequence")
    add_sampling_options(parser)
    add_population_option(parser)
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.by_population and (args.newick or args.tskit):
        raise InputError("genealogies are written for one sample; choose it with --population")
    options: dict[str, Any] = run_options(args) | {
        "groups": dict(args.group or ()),
        "prior": args.prior and parse_distribution(args.prior),
    }
    names = (
        "growth level correct method standard_error generation_time inheritance mutation_rate "
        "site_mutation_rate"
    )
    options |= {name: getattr(args, name) for name in names.split()}
    if args.mutation_rate_sd is not None:
        name = "mutation_rate" if args.site_mutation_rate is None else "site_mutation_rate"
        options[name] = (options[name], args.mutation_rate_sd)

    def analysis(sample: Any) -> Ancestry:
        past = ancestry(sample, args.theta, **options)
        if args.newick:
            trees = past.genealogies(args.genealogies, random_seed=past.random_seed)
            write_text(args.newick, "".join(f"{tree.newick()}\n" for tree in trees))
        if args.tskit:
            with replacing(args.tskit) as partial:
                past.genealogies(random_seed=past.random_seed)[0].tree_sequence().dump(partial)
        return past

    analyse(args, analysis)
