"""The sites that an analysis covers. Every θ and rate refers to them, and they are counted only here."""

from dataclasses import dataclass

import numpy as np

from coalescent._util.arrays import Flags, Floats
from coalescent.alignments.alignment import Alignment, Region
from coalescent.alignments.selection import Selection


@dataclass(frozen=True)
class Coverage:
    """How much of its locus a view of the data covers. If a region was read, that region is the locus.

    Attributes
    ----------
    sites
        The sites analysed, variable or not, to which θ refers. None if the data do not tell.
    share
        Their share of the locus, by which a mutation rate per locus must be multiplied.
    """

    sites: int | None
    share: float


def coverage(
    alignment: Alignment, selection: Selection, used: Flags, length: int | None, seen: Floats | float = 1.0
) -> Coverage:
    """The coverage of a view that uses these columns. ``length`` is the user's, and overrides the file's.

    The sites that a file does not list were sequenced no better than those that it lists. So they lose the
    same share to missing calls, and only what they are seen to lose to masks, indels and filters.
    ``seen`` is the share of a used column's mutations that its calls can show.
    """
    widths = alignment.widths
    gauges = alignment.representative & ~selection.masked & ~selection.absent
    called = float((used * seen)[gauges].mean()) if gauges.any() else 1.0
    locus = locus_length(alignment, length)
    if locus is None:
        return Coverage(None, called * _unmasked_share(alignment, selection))
    listed = int(widths.sum())
    in_used, in_unlisted = _masked_between_columns(alignment, selection, used, locus)
    unlisted = 0 if alignment.lists_all_called else max(locus - listed - in_unlisted, 0)
    sites = int(widths[used].sum()) - in_used + round(called * unlisted)
    # A column of gaps alone belongs to a row that was left out, and not to this sample's locus.
    whole = max(locus, listed) - int(widths[selection.absent].sum())
    return Coverage(sites, sites / max(whole, sites, 1))


def locus_length(alignment: Alignment, length: int | None) -> int | None:
    """The sites of the locus, or of the region that was read from it, before any is left out."""
    whole = alignment.length if length is None else length
    if whole is None or alignment.region is None:
        return whole
    if alignment.region_share is not None:
        return max(round(whole * alignment.region_share), len(alignment.positions))
    if length is not None:
        return given_length(length, alignment.region, alignment.positions.max(initial=0), alignment.origin)
    first, last = alignment.region
    return sites_in((first, min(last, alignment.origin + whole - 1)), alignment.origin)


def given_length(length: int, region: Region, last_position: float, origin: int = 1) -> int:
    """The sites of a region, from a length that the user gave for it or for the whole contig."""
    first, last = region
    if length == sites_in(region) or max(first, last_position) > length:
        return min(length, sites_in(region))
    return sites_in((first, min(last, origin + length - 1)), origin)


def sites_in(region: Region, origin: int = 0) -> int:
    """The whole positions of a region, from the origin on."""
    return max(int(np.floor(region[1]) - np.ceil(max(region[0], origin))) + 1, 0)


def _masked_between_columns(
    alignment: Alignment, selection: Selection, used: Flags, locus: int
) -> tuple[int, int]:
    """The masked positions without a column of their own: inside used blocks, and among unlisted sites."""
    if not alignment.located or not selection.mask:
        return 0, 0
    positions = alignment.positions
    first, last = alignment.region or (alignment.origin, alignment.origin + locus - 1)
    if positions.max(initial=0) > last:
        # The locus lies somewhere around its columns.
        first, last = positions.max() - locus + 1, positions.min() + locus - 1
    mask = np.setdiff1d(selection.mask, positions[selection.masked])
    mask = mask[(mask >= first) & (mask <= last)]
    if not positions.size:
        return 0, len(mask)
    order = np.argsort(positions)
    before = order[np.searchsorted(positions[order], mask, side="right") - 1]
    in_block = (mask >= positions[before]) & (mask < positions[before] + alignment.widths[before])
    return int((in_block & used[before]).sum()), int((~in_block).sum())


def _unmasked_share(alignment: Alignment, selection: Selection) -> float:
    """Where the length is unknown, the stretch that holds the columns stands in for the locus."""
    if not alignment.located or not selection.mask or not alignment.positions.size:
        return 1.0
    first, last = alignment.region or (alignment.positions.min(), alignment.positions.max())
    masked = sum(first <= position <= last for position in selection.mask)
    return 1 - masked / sites_in((first, last))
