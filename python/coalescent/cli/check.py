"""``coalescent check``."""

import argparse

from coalescent.cli._data import add_data_options, load_sample
from coalescent.cli._output import add_result_options, show
from coalescent.descriptive.overview import Overview


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_result_options(parser)
    # What was done in reading is this command's answer.
    parser.set_defaults(verbose=True)


def run(args: argparse.Namespace) -> None:
    show(args, Overview(load_sample(args)))
