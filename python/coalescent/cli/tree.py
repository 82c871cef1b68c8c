"""``coalescent tree``."""

import argparse

from coalescent.cli._data import add_data_options, load_sample
from coalescent.cli._output import add_result_options, show
from coalescent.output.tree_diagram import TreeDiagram


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--newick", action="store_true", help="print Newick, with lengths in mutations")
    add_result_options(parser)


def run(args: argparse.Namespace) -> None:
    diagram = TreeDiagram(sample := load_sample(args))
    show(args, diagram, [sample], text=diagram.newick() if args.newick else None)
