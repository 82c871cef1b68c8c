"""``coalescent ancestry``."""

import argparse

from coalescent._util.files import replacing, write_text
from coalescent.cli._analysis import add_analysis_options, analyse
from coalescent.cli._options import keywords
from coalescent.errors import InputError
from coalescent.inference.ages.ancestry import ancestry
from coalescent.inference.ages.result import Ancestry
from coalescent.samples.sample import Sample


def _group(text: str) -> tuple[str, list[str] | str]:
    name, equals, members = text.partition("=")
    return name, members.split(",") if equals else name


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--group",
        type=_group,
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="date the ancestor of these sequences, or of the population NAME",
    )
    add_analysis_options(parser, ancestry, loci=False)
    trees = parser.add_argument_group("genealogies")
    trees.add_argument("--newick", metavar="FILE", help="write genealogies from the posterior, one a line")
    trees.add_argument("--genealogies", type=int, default=100, metavar="N", help="how many (default: 100)")
    trees.add_argument("--tskit", metavar="FILE", help="write one, with its mutations, as a tree sequence")


def run(args: argparse.Namespace) -> None:
    if args.by_population and (args.newick or args.tskit):
        raise InputError("genealogies are written for one sample; choose it with --population")

    def analysis(sample: Sample) -> Ancestry:
        past = ancestry(sample, groups=dict(args.group), **keywords(args, ancestry))
        if args.newick:
            trees = past.genealogies(args.genealogies, random_seed=past.random_seed)
            write_text(args.newick, "".join(f"{tree.newick()}\n" for tree in trees))
        if args.tskit:
            with replacing(args.tskit) as partial:
                past.genealogies(random_seed=past.random_seed)[0].tree_sequence().dump(partial)
        return past

    analyse(args, analysis)
