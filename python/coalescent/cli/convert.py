"""``coalescent convert``."""

import argparse

from coalescent._util.files import check_output
from coalescent.cli._data import add_data_options, input_files, load_sample
from coalescent.cli._output import print_notes
from coalescent.io.writing import FORMATS, write


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("output", metavar="OUTPUT", help="the file to write, or - for standard output")
    parser.add_argument(
        "--to", choices=FORMATS, help="default: from the ending (.fasta, .tsv, .csv, .tre, .seq)"
    )
    parser.add_argument(
        "--force", action="store_true", help="replace a file of sequence data in another format"
    )


def run(args: argparse.Namespace) -> None:
    check_output(args.output, *input_files(args))
    sample = load_sample(args)
    print_notes([*write(sample, args.output, args.to, force=args.force), *sample.notes])
