"""The options of a sample. Each is declared here once, as a keyword and as a flag of the commands."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Annotated, TypedDict

import numpy as np

from coalescent.errors import InputError
from coalescent.gene_trees.conflicts import CHOICES
from coalescent.models.inheritance import INHERITANCE


@dataclass(frozen=True)
class Flag:
    """How an option is given to a command. One without ``metavar`` or ``choices`` is a switch, which turns
    the option on or, if it is named by ``off``, off.
    """

    help: str
    metavar: str | None = None
    parse: Callable[[str], object] = str
    choices: Collection[object] | None = None
    off: str | None = None


class Options(TypedDict, total=False):
    """The options of :class:`Sample`, which can be changed after reading."""

    root: Annotated[
        str | None,
        Flag(
            "unknown (default for nucleotides), zeros (default for 0/1 data), consensus, "
            "or an outgroup's name",
            "ROOT",
        ),
    ]
    conflicts: Annotated[
        str,
        Flag(
            "for sites that break the infinite-sites model: split them if the guards allow (auto, the "
            "default), always split them, drop them, or refuse",
            choices=CHOICES,
        ),
    ]
    inheritance: Annotated[
        str | None,
        Flag("of the locus; mitochondrial and y imply no recombination", choices=tuple(INHERITANCE)),
    ]
    recombining: Annotated[
        bool, Flag("the locus cannot recombine: skip the test for recombination", off="non-recombining")
    ]
    mask: Annotated[
        Iterable[int] | None, Flag("positions to leave out, such as 16182,16183,303-315", "POSITIONS")
    ]
    max_missing: Annotated[
        float | None, Flag("first drop sequences that miss more than this, such as 0.1", "SHARE", float)
    ]
    length: Annotated[
        int | None, Flag("of the locus, where the file has only its variable sites", "SITES", int)
    ]
    population: Annotated[str | None, Flag("analyse this population alone", "NAME")]
    pool: Annotated[bool, Flag("analyse populations that differ as one")]
    random_sample: Annotated[bool, Flag("the sequences are a random sample, even if no two are equal")]


def check_names(options: Iterable[str], known: Collection[str]) -> None:
    if unknown := set(options) - set(known):
        raise TypeError(f"unexpected option {min(unknown)!r}")


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value
