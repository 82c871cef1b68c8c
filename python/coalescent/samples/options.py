"""The options of a sample. Each is declared here once, as a keyword and as a flag of the commands."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Self, TypedDict

import numpy as np

from coalescent._util.checks import whole_number
from coalescent.alignments.alignment import MAX_POSITION, Alignment
from coalescent.alignments.ploidy import Declared
from coalescent.alignments.selection import check_mask
from coalescent.errors import InputError
from coalescent.gene_trees.conflicts import CHOICES
from coalescent.models.inheritance import INHERITANCE, UNIPARENTAL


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
    ploidy: Annotated[
        int | None,
        Flag(
            "the sequences in each sample of a VCF, or row of an alignment (default: as the heterozygotes "
            "show)",
            None,
            int,
            (1, 2),
        ),
    ]
    dates: Annotated[
        str | os.PathLike[str] | Mapping[str, object] | None,
        Flag(
            "a table of each name and its sampling date; or 'names' for the dates that end them, or 'none'",
            "FILE",
        ),
    ]
    pool: Annotated[bool, Flag("analyse populations that differ as one")]
    random_sample: Annotated[bool, Flag("the sequences are a random sample, even if no two are equal")]


@dataclass(frozen=True)
class Settings:
    """The options once they are checked, with the file's own in place of those that were not given."""

    root: str
    conflicts: str
    mask: tuple[int, ...]
    length: int | None
    pool: bool
    random_sample: bool
    declared: Declared

    @classmethod
    def of(cls, options: Options, alignment: Alignment) -> Self:
        check_names(options, Options.__optional_keys__)
        root = alignment.root if options.get("root") is None else options["root"]
        if not isinstance(root, str):
            raise InputError(
                f"the root must be unknown, zeros, consensus or an outgroup's name, not {root!r}"
            )
        inheritance, length, ploidy = options.get("inheritance"), options.get("length"), options.get("ploidy")
        inheritance = (
            alignment.inheritance if inheritance is None else _one_of("inheritance", inheritance, INHERITANCE)
        )
        if length is not None:
            length = whole_number("the length", length, max(1, len(alignment.positions)), MAX_POSITION)
        declared = Declared(
            ploidy=None if ploidy is None else whole_number("the ploidy", ploidy, 1, 2),
            inheritance=inheritance,
            recombining=_switch("recombining", options.get("recombining", True))
            and inheritance not in UNIPARENTAL,
        )
        return cls(
            root=root,
            conflicts=_one_of("conflicts", options.get("conflicts", "auto"), CHOICES),
            mask=check_mask(options.get("mask")),
            length=length,
            pool=_switch("pool", options.get("pool", False)),
            random_sample=_switch("random_sample", options.get("random_sample", False)),
            declared=declared,
        )


def check_names(options: Iterable[str], known: Collection[str]) -> None:
    if unknown := set(options) - set(known):
        raise TypeError(f"unexpected option {min(unknown)!r}")


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value
