"""The options of the analyses, each declared once.

A command or the app offers those that its function has as keywords, with the function's own defaults.
"""

import argparse
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from coalescent.cli._output import OutputFile
from coalescent.cli._user_code import method_named
from coalescent.engines.methods import NAMES
from coalescent.errors import InputError
from coalescent.models.priors import parse_distribution


def grid(text: str) -> list[float]:
    """A number, or several with colons between."""
    try:
        return [float(part) for part in text.split(":")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, or a grid such as 1:10:0.1") from None


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def words(text: str) -> list[str]:
    return text.split(",")


@dataclass(frozen=True)
class Option:
    """An option without a ``metavar`` is a switch, which turns its keyword from the default."""

    flag: str
    help: str
    metavar: str | None = None
    parse: Callable[[str], object] = float

    @property
    def dest(self) -> str:
        return self.flag.removeprefix("--").replace("-", "_")


def _prior(text: str) -> Any:
    try:
        return parse_distribution(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


# By heading in the help, and then by keyword.
GROUPS = {
    "the question": {
        "theta": Option("--theta", "4Nμ for the whole locus", "θ"),
        "prior": Option(
            "--prior", "for θ, from scipy.stats, as in 'uniform(1, 19)' (default: 1/θ)", "PRIOR", _prior
        ),
        "growth": Option("--growth", "a known exponential rate, per 4N generations", "RATE"),
        "fit_growth": Option("--fit-growth", "estimate growth too"),
        "demography": Option("--demography", "a known history, as a demes file with one deme", "FILE", str),
        "level": Option("--level", "of the intervals", "LEVEL"),
        "correct": Option("--uncorrected", "do not allow for mutations that cannot be seen"),
    },
    "the populations": {
        "pattern": Option(
            "--pattern", "of migration: full, symmetric, island, stepping-stone or none", "NAME", str
        ),
        "equal_sizes": Option("--equal-sizes", "give all populations one θ"),
        "split": Option("--split", "two populations parted from one, at a time to be estimated"),
        "theta_prior": Option("--theta-prior", "for each θ, as in 'loguniform(0.1, 100)'", "PRIOR", _prior),
        "migration_prior": Option("--migration-prior", "for each 4Nm", "PRIOR", _prior),
        "split_prior": Option("--split-prior", "for the split, in mutations per locus", "PRIOR", _prior),
    },
    "years and individuals": {
        "mutation_rate": Option("--mutation-rate", "per locus per year", "RATE"),
        "site_mutation_rate": Option("--site-mutation-rate", "per site per year", "RATE"),
        "generation_time": Option(
            "--generation-time", "with --inheritance, gives the effective size", "YEARS"
        ),
    },
    "the description": {
        "simulations": Option("--simulations", "for each test of neutrality", "N"),
        "permutations": Option("--permutations", "for each test of populations", "N"),
        "epsilon": Option("--epsilon", "also try links longer by up to N mutations", "N", int),
        "medians": Option("--no-medians", "join only sampled haplotypes: a minimum spanning network"),
    },
    "the race": {
        "methods": Option("--methods", "the proposals (default: all that suit the data)", "A,B", words),
        "exact": Option("--exact", "the exact log-likelihood (default: computed if that is quick)", "VALUE"),
        "sizes": Option("--sizes", "of the simulated samples", "A,B", numbers),
        "data_sets": Option("--data-sets", "for each θ and size", "N", int),
    },
    "the run": {
        "method": Option("--method", f"{NAMES}; or your own, as MODULE:FUNCTION", "METHOD", str),
        "standard_error": Option(
            "--standard-error", "of the log-likelihood, at which to stop (default: 0.01)", "E"
        ),
        "draws": Option("--draws", "stop after this many genealogies", "N"),
        "seconds": Option("--seconds", "stop after drawing for this long", "S"),
        "max_memory": Option("--max-memory", "for exact sums", "GB"),
        "trace": Option(
            "--trace", "write the Markov chain's draws, as Tracer reads them", "FILE", OutputFile
        ),
        "random_seed": Option("--seed", "repeats a run, on any number of threads", "SEED", int),
        "num_threads": Option("--threads", "how many to use (default: every core)", "N", int),
    },
}
OPTIONS = {keyword: option for group in GROUPS.values() for keyword, option in group.items()}
_RATES = ("mutation_rate", "site_mutation_rate")


def add_options(parser: argparse.ArgumentParser, function: Callable[..., object], *but: str) -> None:
    """Adds a flag for each of the function's keywords, ``but`` those that the command adds itself."""
    parameters = inspect.signature(function).parameters
    for heading, options in GROUPS.items():
        group = parser.add_argument_group(heading)
        for keyword, option in options.items():
            if keyword not in parameters or keyword in but:
                continue
            default = parameters[keyword].default
            if option.metavar is None:
                group.add_argument(option.flag, action="store_const", const=not default, help=option.help)
                continue
            shown = f" (default: {default})" if isinstance(default, str | int | float) else ""
            required = default is inspect.Parameter.empty
            group.add_argument(
                option.flag,
                type=option.parse,
                metavar=option.metavar,
                required=required,
                help=option.help + shown,
            )
            if keyword == _RATES[-1]:
                uncertainty = "the uncertainty of either rate, which is then taken as log-normal"
                group.add_argument("--mutation-rate-sd", type=float, metavar="SD", help=uncertainty)


def keywords(args: argparse.Namespace, function: Callable[..., object], *but: str) -> dict[str, Any]:
    """The function's keywords that the user gave."""
    offered = [name for name in inspect.signature(function).parameters if name in OPTIONS and name not in but]
    given = {name: value for name in offered if (value := getattr(args, OPTIONS[name].dest)) is not None}
    if "method" in given:
        given["method"] = method_named(given["method"])
    if "methods" in given:
        given["methods"] = [method_named(name) for name in given["methods"]]
    if "trace" in given:
        given["force"] = args.force
    if getattr(args, "mutation_rate_sd", None) is not None:
        if given.keys().isdisjoint(_RATES):
            raise InputError("--mutation-rate-sd needs --mutation-rate or --site-mutation-rate")
        given |= {name: (given[name], args.mutation_rate_sd) for name in _RATES if name in given}
    return given
