"""``coalescent compare``."""

import argparse

from coalescent.cli._analysis import add_analysis_options, add_model_option, analyse
from coalescent.cli._models import add_population_options, model_keywords
from coalescent.cli._options import keywords
from coalescent.workbench.race import compare


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_option(parser)
    add_population_options(parser)
    add_analysis_options(parser, compare, "sizes", loci=False)


def run(args: argparse.Namespace) -> None:
    options = keywords(args, compare, "sizes") | model_keywords(args)
    analyse(args, lambda data: compare(data, **options))
