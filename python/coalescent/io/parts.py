"""Contigs, regions and BED intervals: the part of a file that is read."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from coalescent.alignments.alignment import Alignment, Region
from coalescent.errors import InputError
from coalescent.io._shared import numbered_lines, whole
from coalescent.io.source import Source, content_of, label_of, text_of


@dataclass(frozen=True)
class Part:
    """``intervals`` are sorted, by contig. With ``all_loci``, a file of several needs no choice."""

    contig: str | None
    region: Region | None
    intervals: dict[str, list[Region]] | None
    all_loci: bool

    def overlapping(self, contig: str, first: float, last: float) -> slice:
        """Which of the contig's intervals reach into a stretch."""
        intervals = (self.intervals or {}).get(contig, [])
        start = bisect_left(intervals, first, key=lambda interval: interval[1])
        return slice(start, bisect_right(intervals, last, key=lambda interval: interval[0]))


def part_of(contig: str | None, region: str | Region | None, bed: Source | None, all_loci: bool) -> Part:
    if contig is not None and not isinstance(contig, str):
        raise InputError(f"the contig must be a name, not {contig!r}")
    if region is None:
        return Part(contig, None, None if bed is None else _read_bed(bed), all_loci)
    if bed is not None:
        raise InputError("give a region or a BED file, not both")
    try:
        ends: Sequence[str | float] = region
        if isinstance(region, str):
            named, _, span = region.rpartition(":")
            contig, ends = named or contig, span.replace(",", "").split("-")
        first, last = map(float, ends)
    except (TypeError, ValueError):
        first = last = math.nan
    if not 0 <= first <= last < 1e18:
        raise InputError(f"a region is its first and last position, as in 100-900, not {region!r}")
    return Part(contig, (first, last), None, all_loci)


def _read_bed(source: Source) -> dict[str, list[Region]]:
    """BED counts from 0 and leaves out an interval's end, while positions count from 1."""
    intervals: dict[str, list[Region]] = {}
    try:
        for number, line in numbered_lines(text_of(content_of(source))):
            contig, start, end, *_ = [*line.split(), "", ""]
            if contig.startswith("#") or contig in ("track", "browser") or start.lower().endswith("start"):
                continue
            first, last = (
                whole(f"the start on line {number}", start) + 1,
                whole(f"the end on line {number}", end),
            )
            if first > last:
                raise InputError(f"the interval on line {number} is empty")
            intervals.setdefault(contig, []).append((first, last))
        for contig, each in intervals.items():
            each.sort()
            for before, after in pairwise(each):
                if after[0] <= before[1]:
                    raise InputError(f"two intervals overlap at {contig}:{after[0]}; merge them")
        if not intervals:
            raise InputError("there are no intervals")
    except InputError as error:
        raise InputError(f"the BED file {label_of(source)}: {error}") from None
    return intervals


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
