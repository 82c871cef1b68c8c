"""``coalescent check``."""

import argparse

from coalescent.cli._data import add_data_options, load_sample
from coalescent.cli._output import add_result_options, show
from coalescent.descriptive.overview import Overview


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_result_options(parser)


def run(args: argparse.Namespace) -> None:
    show(args, Overview(load_sample(args)))
