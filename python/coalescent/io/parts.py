"""Regions and population maps, which apply to every format."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Alignment, Region
from coalescent.errors import InputError
from coalescent.io.source import Source, content_of, label_of, text_of


def parse_region(contig: str | None, region: str | Region | None) -> tuple[str | None, Region | None]:
    if region is None:
        return contig, None
    try:
        ends: Sequence[str | float] = region
        if isinstance(region, str):
            named, _, span = region.rpartition(":")
            contig, ends = named or contig, span.replace(",", "").split("-")
        first, last = map(float, ends)
    except (TypeError, ValueError):
        first = last = math.nan
    if not 0 <= first <= last < math.inf:
        raise InputError(f"a region is its first and last position, as in 100-900, not {region!r}")
    return contig, (first, last)


def crop(alignment: Alignment, region: Region) -> Alignment:
    inside = (alignment.positions >= region[0]) & (alignment.positions <= region[1])
    if not inside.any():
        raise InputError(f"no column lies in the region {region[0]:.15g}-{region[1]:.15g}")
    share: float | None
    if alignment.positions.dtype.kind == "f":
        share = min(region[1], 1.0) - region[0]
    else:
        share = None if alignment.located and alignment.length != len(inside) else float(inside.mean())
    return replace(
        alignment,
        cells=alignment.cells[:, inside],
        positions=alignment.positions[inside],
        widths=alignment.widths[inside],
        excluded=alignment.excluded[inside],
        representative=alignment.representative[inside],
        region=region,
        region_share=share,
    )


def with_populations(names: Sequence[str], given: Source | Mapping[str, str]) -> tuple[str, ...]:
    """The label of each name, or an empty one. A name may be known by its first word, or as its
    individual.
    """
    labels = (
        {str(name): str(label) for name, label in given.items()}
        if isinstance(given, Mapping)
        else _read_map(given)
    )

    def label(name: str) -> str:
        aliases = (name, *name.split()[:1], re.sub(r"_[12]$", "", name))
        return next((labels[alias] for alias in aliases if alias in labels), "")

    return tuple(map(label, names))


def _read_map(source: Source) -> dict[str, str]:
    """A header is harmless, since no sequence has its name. Columns after the second are ignored."""
    labels: dict[str, str] = {}
    try:
        lines = [line for line in text_of(content_of(source)).split("\n") if line.strip(" \t,;")]
        # A title may hold anything, so the separator is the one that most lines have.
        separator = next(
            (each for each in "\t;," if 2 * sum(each in line for line in lines) > len(lines)), " "
        )
        spaced = (" ".join(line.split()) if separator == " " else line for line in lines)
        for cells in csv.reader(spaced, delimiter=separator, skipinitialspace=True):
            name, label, *_ = [*(cell.strip() for cell in cells), "", ""]
            if label and labels.setdefault(name, label) != label:
                raise InputError(f"{quoted(name)} is in two populations")
    except (InputError, csv.Error) as error:
        raise InputError(f"the population map {label_of(source)}: {error}") from None
    return labels
