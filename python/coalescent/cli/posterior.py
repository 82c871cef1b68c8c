"""``coalescent posterior``."""

import argparse

from coalescent.cli._analysis import add_analysis_options, add_model_option, analyse
from coalescent.cli._options import keywords
from coalescent.inference.bayes import posterior


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_option(parser)
    add_analysis_options(parser, posterior)


def run(args: argparse.Namespace) -> None:
    analyse(args, lambda data: posterior(data, **keywords(args, posterior)))
