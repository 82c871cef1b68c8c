"""Samples that come with the package."""

import io
import os
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Unpack

from coalescent import _core
from coalescent.errors import InputError
from coalescent.io.options import ReadOptions
from coalescent.io.reading import read
from coalescent.samples.sample import Sample

__all__ = ["Info", "info", "load", "names", "outline", "survey"]


@dataclass(frozen=True)
class Info:
    name: str
    description: str
    source: str


@cache
def bundled_files() -> dict[str, str]:
    """The text of each file in the project's ``data`` folder, by its name without the ending."""
    return {name.partition(".")[0]: text for name, text in _core.datasets()}


@cache
def _catalogue() -> dict[str, Info]:
    return {name: Info(name, **entry) for name, entry in tomllib.loads(bundled_files()["catalogue"]).items()}


def names() -> list[str]:
    """The names that :func:`load` takes."""
    return list(_catalogue())


def open_file(name: str) -> io.BytesIO:
    """The file of a bundled data set, for `read`."""
    file = io.BytesIO(bundled_files()[info(name).name].encode())
    file.name = name
    return file


def load(name: str, **options: Unpack[ReadOptions]) -> Sample:
    """A bundled sample. The options are those of :func:`read`."""
    return read(open_file(name), **options)


def info(name: str) -> Info:
    """What a data set is, and where it comes from."""
    if name not in names():
        raise InputError(f"no data set is named {name!r}; there are {', '.join(names())}")
    return _catalogue()[name]


def outline(sample: Sample) -> dict[str, Any]:
    """A sample's size, and the models that it suits. No conflict is treated to tell."""
    if not sample.phased:
        return {
            "n": sample.n,
            "haplotypes": None,
            "sites": sample.num_sites,
            "models": ["frequency spectrum"],
        }
    sites = "infinite-sites" if sample.fits_infinite_sites() else "infinite-sites once conflicts are treated"
    models = [sites, "infinite-alleles"] if len(sample.counts) < sample.n else [sites]
    return {"n": sample.n, "haplotypes": len(sample.counts), "sites": sample.num_sites, "models": models}


def survey(folder: str | os.PathLike[str]) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """By path, the `outline` of each file in a folder that reads without options, and why the
    others do not.
    """
    try:
        paths = sorted(path for path in Path(folder).iterdir() if path.is_file() and path.name[0] != ".")
    except OSError as error:
        raise InputError(f"{os.fspath(folder)} cannot be listed: {error.strerror}") from None
    usable, skipped = {}, {}
    for path in paths:
        try:
            usable[str(path)] = outline(read(path))
        except InputError as error:
            skipped[str(path)] = str(error)
    return usable, skipped
