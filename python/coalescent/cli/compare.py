"""``coalescent compare``."""

import argparse

from coalescent.cli._analysis import add_analysis_options, add_model_option, analyse
from coalescent.cli._options import keywords
from coalescent.workbench.race import compare


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_option(parser)
    add_analysis_options(parser, compare, loci=False)


def run(args: argparse.Namespace) -> None:
    analyse(args, lambda data: compare(data, **keywords(args, compare)))
