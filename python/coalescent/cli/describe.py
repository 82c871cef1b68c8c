"""``coalescent describe``."""

import argparse

from coalescent._util.files import check_output, write_text
from coalescent.cli._data import add_data_options, input_files, load_samples
from coalescent.cli._options import add_options, keywords
from coalescent.cli._output import add_result_options, show
from coalescent.descriptive.describing import describe
from coalescent.io.outputs import protect_data

TABLES = ("diversity", "mismatch", "amova", "pairs")


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("more", nargs="*", metavar="DATA", help="further loci")
    parser.add_argument(
        "--growth", type=float, metavar="RATE", help="for the expected mismatches (default: fitted)"
    )
    add_options(parser, describe, "growth")
    add_result_options(parser)
    parser.add_argument(
        "--tables", metavar="PREFIX", help=f"write PREFIX.NAME.csv for each of {', '.join(TABLES)}"
    )


def run(args: argparse.Namespace) -> None:
    files = {name: f"{args.tables}.{name}.csv" for name in TABLES} if args.tables else {}
    for file in files.values():
        check_output(file, *input_files(args))
        protect_data(file, force=args.force)
    samples = load_samples(args)
    result = describe(samples, growth=args.growth, **keywords(args, describe, "growth"))
    show(args, result, samples)
    if files:
        from coalescent.output.spreadsheets import as_csv

        for name, table in result.tables.items():
            write_text(files[name], as_csv({"": table}))
