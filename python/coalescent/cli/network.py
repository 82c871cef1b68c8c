"""``coalescent network``."""

import argparse

from coalescent._util.files import check_output
from coalescent.cli._data import add_data_options, input_files, load_sample
from coalescent.cli._options import add_options, keywords
from coalescent.cli._output import add_result_options, show
from coalescent.descriptive.network import network
from coalescent.output.network_files import protect_from_export, write_network


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_options(parser, network)
    add_result_options(parser)
    parser.add_argument("--graphml", metavar="FILE", help="write the network for Cytoscape, Gephi or igraph")
    parser.add_argument("--nexus", metavar="FILE", help="write the haplotypes and their counts for PopART")


def run(args: argparse.Namespace) -> None:
    exports = {format: path for format in ("graphml", "nexus") if (path := getattr(args, format))}
    for path in exports.values():
        check_output(path, *input_files(args))
        protect_from_export(path, force=args.force)
    sample = load_sample(args)
    result = network(sample, **keywords(args, network))
    show(args, result, [sample])
    for format, path in exports.items():
        write_network(result, path, format, force=args.force)
