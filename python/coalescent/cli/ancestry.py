"""``coalescent ancestry``."""

import argparse

from coalescent._util.files import replacing, write_text
from coalescent.cli._analysis import add_analysis_options, analyse
from coalescent.cli._options import keywords
from coalescent.cli._output import OutputFile
from coalescent.errors import InputError
from coalescent.inference.ages.ancestry import ancestry
from coalescent.inference.ages.result import Ancestry
from coalescent.results.trees import nexus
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
    add_analysis_options(parser, ancestry)
    trees = parser.add_argument_group("genealogies")
    trees.add_argument(
        "--newick", type=OutputFile, metavar="FILE", help="write genealogies from the posterior, one a line"
    )
    trees.add_argument("--nexus", type=OutputFile, metavar="FILE", help="write them as NEXUS")
    trees.add_argument("--genealogies", type=int, default=100, metavar="N", help="how many (default: 100)")
    trees.add_argument(
        "--tskit", type=OutputFile, metavar="FILE", help="write one, with its mutations, as a tree sequence"
    )
    trees.add_argument(
        "--summary-tree",
        type=OutputFile,
        metavar="FILE",
        help="write one with clade support and intervals for ages, as NEXUS",
    )


def run(args: argparse.Namespace) -> None:
    if args.by_population and (args.newick or args.nexus or args.tskit or args.summary_tree):
        raise InputError("genealogies are written for one sample; choose it with --population")

    def analysis(sample: Sample) -> Ancestry:
        past = ancestry(sample, groups=dict(args.group), **keywords(args, ancestry))
        _write_trees(args, past)
        return past

    analyse(args, analysis)


def _write_trees(args: argparse.Namespace, past: Ancestry) -> None:
    trees = (
        past.genealogies(args.genealogies, random_seed=past.random_seed) if args.newick or args.nexus else []
    )
    if args.newick:
        write_text(args.newick, "".join(f"{tree.newick()}\n" for tree in trees))
    if args.nexus:
        write_text(args.nexus, nexus(trees))
    if args.summary_tree:
        write_text(args.summary_tree, past.summary_tree().nexus())
    if args.tskit:
        with replacing(args.tskit) as partial:
            past.genealogies(random_seed=past.random_seed)[0].tree_sequence().dump(partial)
