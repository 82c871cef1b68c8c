"""The page's controls, which are made from the commands' tables of options, and what their values mean.

Nothing that the page sends is trusted. A value is a choice from a fixed list, the name of an offered file, or
text for one of the tables' parsers of numbers, names and priors.
"""

import argparse
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

from coalescent.abc.examples import EXAMPLES
from coalescent.cli._data import add_reading_options, data_options, reading_flags
from coalescent.cli._options import GROUPS, OPTIONS, add_options, keywords
from coalescent.cli._output import OutputFile
from coalescent.engines.methods import ENGINES, RULES
from coalescent.errors import InputError
from coalescent.output.reporting.plan import STEPS
from coalescent.samples.dating import DATE_WORDS

DATA = "the data"


@dataclass(frozen=True)
class Control:
    """``choices`` are the values of a ``choice``, or the words that may stand in place of a ``file``."""

    keyword: str
    flag: str
    help: str
    heading: str
    kind: Literal["switch", "text", "choice", "choices", "file"]
    choices: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return self.flag.removeprefix("--").replace("-", " ").capitalize()


def _control(
    keyword: str, flag: str, help: str, heading: str, metavar: str | None, choices: Iterable[object] = ()
) -> Control:
    words = tuple(map(str, choices))
    if metavar == "FILE":
        return Control(keyword, flag, help, heading, "file", DATE_WORDS if keyword == "dates" else ())
    return Control(
        keyword, flag, help, heading, "choice" if words else "text" if metavar else "switch", words
    )


_READING = {
    name: _control(
        name, f"--{flag.off or name.replace('_', '-')}", flag.help, DATA, flag.metavar, flag.choices or ()
    )
    for name, flag in reading_flags().items()
}
# A command's --method may name code to import. Here it is a choice, and goes to the function as it is.
_METHODS = {
    "method": Control(
        "method", "--method", "by default the data decide", "the run", "choice", ENGINES[1:] + RULES
    ),
    "methods": Control(
        "methods", "--methods", OPTIONS["methods"].help, "the race", "choices", ("mean-field", *RULES)
    ),
}
# These are the commands' own, and no table has them.
_OWN = {
    control.keyword: control
    for control in (
        Control(
            "study",
            "--study",
            "the tutorial has its own data; the others take a minute or more",
            "the question",
            "choice",
            EXAMPLES,
        ),
        Control(
            "by_population", "--by-population", "analyse each population apart", "the question", "switch"
        ),
        Control(
            "model",
            "--model",
            "count only the copies of each sequence",
            "the question",
            "choice",
            ("infinite-alleles",),
        ),
        Control("skip", "--skip", "analyses to leave out", "the question", "choices", tuple(STEPS)),
    )
}
_RATE_SD = Control(
    "mutation_rate_sd",
    "--mutation-rate-sd",
    "the uncertainty of either rate",
    "years and individuals",
    "text",
)
_TABLED = {
    keyword: _control(keyword, option.flag, option.help, heading, option.metavar)
    for heading, options in GROUPS.items()
    for keyword, option in options.items()
    if option.parse is not OutputFile and keyword not in _METHODS
}
CONTROLS = _OWN | _READING | _TABLED | _METHODS | {_RATE_SD.keyword: _RATE_SD}


def controls_of(
    function: Callable[..., object], more: Collection[str], but: Collection[str], *, reads: bool
) -> list[Control]:
    """Those for the function's keywords, for reading its data if it ``reads`` any, and ``more`` by name."""
    names = (inspect.signature(function).parameters.keys() & (_TABLED | _METHODS).keys()) - set(but) | set(
        more
    )
    if "site_mutation_rate" in names:
        names.add(_RATE_SD.keyword)
    return [control for name, control in CONTROLS.items() if name in names or (reads and name in _READING)]


class Given(NamedTuple):
    """The keywords of `read`, those of the function, the app's own, and all of them as a command's words."""

    reading: dict[str, Any]
    keywords: dict[str, Any]
    own: dict[str, Any]
    words: list[str]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def _checked(control: Control, value: object, files: Collection[str]) -> bool | str | list[str]:
    """The value, which is false if none was given."""
    if control.kind == "switch":
        return value is True
    if control.kind == "text":
        return "" if value is None else str(value).strip()
    chosen = (
        list(value)
        if isinstance(value, list | tuple) and control.kind == "choices"
        else [value]
        if value
        else []
    )
    offered = [*control.choices, *(files if control.kind == "file" else ())]
    if any(each not in offered for each in chosen):
        raise InputError(f"that is not among the choices for {control.flag}")
    return [*map(str, chosen)] if control.kind == "choices" else str(value or "")


def parsed(
    function: Callable[..., object],
    controls: Sequence[Control],
    values: Mapping[str, object],
    files: Mapping[str, Path],
) -> Given:
    """Reads the values with the commands' own parsers, made without --method and without outputs."""
    direct, argv, words = dict[str, Any](), [], []
    for control in controls:
        if not (value := _checked(control, values.get(control.keyword), files)):
            continue
        text = ",".join(value) if isinstance(value, list) else value
        words.append(control.flag if value is True else f"{control.flag}={text}")
        if control.keyword in _OWN | _METHODS:
            direct[control.keyword] = value
        elif control.kind == "file" and value not in control.choices:
            argv.append(f"{control.flag}={files[str(value)]}")
        else:
            argv.append(words[-1])
    but = OPTIONS.keys() - {control.keyword for control in controls if control.keyword in _TABLED}
    parser = _Parser(add_help=False)
    add_reading_options(parser)
    add_options(parser, function, *but)
    args = parser.parse_args(argv)
    own = {name: direct.pop(name) for name in _OWN if name in direct}
    return Given(data_options(args), keywords(args, function, *but) | direct, own, words)
