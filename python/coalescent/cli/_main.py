"""The table of commands, and the one place that turns errors into messages and statuses."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import NoReturn

from coalescent import InputError, UnreliableError, __version__, cli
from coalescent._util.wording import printable

# By who needs them, and then by name. Only the module of the command that is called gets loaded.
GROUPS: dict[str, dict[str, tuple[Callable[[], ModuleType], str]]] = {
    "to begin with": {
        "report": (lambda: cli.report, "every analysis that suits the data, as one page with figures"),
        "app": (lambda: cli.app, "the same in a browser, with menus in place of options"),
    },
    "to see what your data hold": {
        "check": (lambda: cli.check, "show what was read from a file, and which sites conflict"),
        "describe": (
            lambda: cli.describe,
            "diversity, neutrality tests, mismatches, AMOVA and pairwise Φ_ST",
        ),
        "network": (lambda: cli.network, "the median-joining network of the haplotypes"),
        "tree": (lambda: cli.tree, "show the gene tree, as text, Newick or a picture"),
    },
    "to estimate θ, history and ages": {
        "mle": (lambda: cli.mle, "the maximum-likelihood estimate of θ, with its interval"),
        "posterior": (lambda: cli.posterior, "the posterior of θ under a prior"),
        "ancestry": (lambda: cli.ancestry, "the ages of the common ancestor and of the mutations"),
        "skyline": (lambda: cli.skyline, "the population's size through time"),
        "migration": (lambda: cli.migration, "sizes of populations, gene flow between them, and their split"),
        "abc": (lambda: cli.abc, "approximate Bayesian computation, from a study file"),
    },
    "to prepare and simulate data": {
        "convert": (lambda: cli.convert, "write a sample as FASTA, a 0/1 table or a GENETREE file"),
        "datasets": (lambda: cli.datasets, "list the bundled data sets, and the usable files in a folder"),
        "ms": (lambda: cli.ms, "simulate samples, with the flags and output of ms"),
        "sample-stats": (lambda: cli.sample_stats, "statistics of ms output, as sample_stats gives them"),
        "reg": (lambda: cli.reg, "regression ABC, with the flags and files of ABCreg"),
    },
    "to study and develop methods": {
        "likelihood": (lambda: cli.likelihood, "the likelihood of one θ, or of a grid"),
        "count": (lambda: cli.count, "count the ancestral configurations and genealogies of a small sample"),
        "compare": (lambda: cli.compare, "race proposals on one sample"),
        "benchmark": (lambda: cli.benchmark, "race proposals over a grid of simulated samples"),
    },
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def _list_of_commands() -> str:
    lines = []
    for purpose, group in GROUPS.items():
        lines += [f"{purpose}:", *(f"  {name:<14}{summary}" for name, (_, summary) in group.items()), ""]
    return "\n".join(lines)


def _dispatch(argv: Sequence[str]) -> None:
    if argv and argv[0] == "ms":
        cli.ms.main(argv[1:])
        return
    parser = _Parser(
        prog="coalescent",
        description="What a sample of DNA sequences says about θ, history and ancestors.",
        epilog=_list_of_commands(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"coalescent {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True, help="one of those below")
    for name, (load, summary) in (item for group in GROUPS.values() for item in group.items()):
        command = commands.add_parser(name, description=summary)
        if argv and argv[0] == name:
            module = load()
            module.configure(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv or ["--help"])
    _prepare(args, list(argv))
    args.run(args)


def _prepare(args: argparse.Namespace, argv: list[str]) -> None:
    """For a command that writes results: checks their files, and keeps the words that would repeat it."""
    if not hasattr(args, "report"):
        return
    from coalescent._util.checks import resolve_seed
    from coalescent.cli._data import input_files
    from coalescent.cli._output import check_outputs

    # A study's inputs are known only once it is read.
    if not hasattr(args, "study"):
        check_outputs(args, input_files(args) if hasattr(args, "data") else [])
    if getattr(args, "seed", 0) is None:
        args.seed = resolve_seed(None)
        argv[1:1] = ["--seed", str(args.seed)]
    args.argv = argv


def _abandon_output() -> None:
    """If standard output is what failed, Python would fail on it again when it flushes at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command and returns its status: 2 for bad input, 1 for any other failure, 130 for Ctrl-C."""
    # Results hold Greek letters and users' names, which a Windows code page may lack.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except (InputError, UnreliableError) as error:
        print(f"coalescent: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except OSError as error:
        _abandon_output()
        if isinstance(error, BrokenPipeError):
            return 0
        print(f"coalescent: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("coalescent: out of memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("coalescent: interrupted", file=sys.stderr)
        return 130
    return 0
