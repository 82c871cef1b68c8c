"""Which rows and columns of an alignment are analysed."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import TypedDict

import numpy as np

from coalescent._util.arrays import Flags, Floats, Integers
from coalescent._util.checks import whole_number
from coalescent._util.wording import counted, listed, quoted
from coalescent.alignments.alignment import BINARY, MAX_POSITION, MISSING, Alignment
from coalescent.errors import InputError

ROOTS = ("unknown", "zeros", "consensus")
MAX_MASKED = 1_000_000


class Options(TypedDict, total=False):
    """The options of :class:`Sample`, which can be changed after reading."""

    root: str | None
    conflicts: str
    recombining: bool
    mask: Iterable[int] | None
    population: str | None
    max_missing: float | None
    length: int | None


@dataclass(frozen=True, eq=False)
class Selection:
    """The sampled rows, the outgroup's row, and what became of each column."""

    rows: Integers
    outgroup: int | None
    masked: Flags
    dropped: Flags
    kept: Flags
    variable: Flags
    notes: tuple[str, ...]


def check_mask(mask: Iterable[int] | None) -> tuple[int, ...]:
    if mask is None:
        return ()
    if isinstance(mask, str | bytes) or not np.iterable(mask):
        raise InputError(f"mask must be a list of positions, not {mask!r}")
    positions = list(islice(mask, MAX_MASKED + 1))
    if len(positions) > MAX_MASKED:
        raise InputError(f"the mask has more than {MAX_MASKED:,} positions, which is the limit")
    return tuple(sorted({whole_number("a masked position", each, 0, MAX_POSITION) for each in positions}))


def missing_shares(alignment: Alignment, sampled: Flags) -> tuple[Floats, Flags]:
    """Each row's share of missing values, and where they are, over the columns that some sampled row has."""
    missing = alignment.cells == MISSING
    missing = missing[:, ~missing[sampled].all(axis=0)]
    return missing.sum(axis=1) / max(missing.shape[1], 1), missing


def _sampled_rows(alignment: Alignment, outgroup: int | None, options: Options) -> tuple[Flags, list[str]]:
    sampled, notes = alignment.counts > 0, []
    if outgroup is not None and sampled[outgroup]:
        sampled[outgroup] = False
        notes.append(f"The outgroup {quoted(alignment.names[outgroup])} was left out of the sample.")
    labels, population = np.array(alignment.populations or (), object), options.get("population")
    if labels.size and (unlabelled := np.flatnonzero(sampled & (labels == ""))).size:
        raise InputError(
            f"no population is given for {listed([quoted(alignment.names[row]) for row in unlabelled])}"
        )
    if population is not None:
        present = list(dict.fromkeys(labels[sampled])) if labels.size else []
        if str(population) not in present:
            raise InputError(
                f"there is no population {population!r}; the data have {listed(present) or 'no labels'}"
            )
        sampled &= labels == str(population)
    if (most := options.get("max_missing")) is not None:
        if not isinstance(most, Real) or not 0 <= most <= 1:
            raise InputError(f"the most that a sequence may miss is a share from 0 to 1, not {most!r}")
        gappy = np.flatnonzero(sampled & (missing_shares(alignment, sampled)[0] > most))
        sampled[gappy] = False
        if gappy.size:
            notes.append(
                f"Left out {counted(int(alignment.counts[gappy].sum()), 'sequence')} with more than "
                f"{100 * most:g}% "
                f"missing: {listed([alignment.names[row] for row in gappy])}."
            )
    return sampled, notes


def select(alignment: Alignment, root: str, mask: tuple[int, ...], options: Options) -> Selection:
    """Leaves out the outgroup and unwanted rows, and then masked columns and those with a missing value."""
    outgroup = _find_outgroup(alignment, root)
    sampled, notes = _sampled_rows(alignment, outgroup, options)
    n = int(alignment.counts[sampled].sum())
    if n < 2:
        besides = "" if outgroup is None else " besides the outgroup"
        raise InputError(f"only {counted(n, 'sequence')}{besides}; at least 2 are needed")

    cells = alignment.cells if sampled.all() else alignment.cells[sampled]
    # One bit for each allele found in a column, and one for a missing value.
    found = np.bitwise_or.reduce(np.uint8(1) << cells, axis=0)
    incomplete = found >> MISSING > 0
    varies = np.bitwise_count(found & ((1 << MISSING) - 1)) > 1
    if outgroup is not None:
        incomplete |= alignment.cells[outgroup] == MISSING

    masked = np.zeros_like(varies)
    if mask:
        masked = np.isin(alignment.positions, mask)
        if not masked.any():
            raise InputError(f"the data have none of the masked positions ({listed(mask)})")
        notes.append(
            f"The mask left out {counted(masked.sum(), 'column')} ({(masked & varies).sum()} variable)."
        )
        if absent := np.setdiff1d(mask, alignment.positions).tolist():
            notes.append(f"These masked positions are not in the data: {listed(absent)}.")
    dropped = incomplete & ~masked
    kept = ~(dropped | masked)
    if len(kept) and not kept.any():
        raise InputError(
            "no column is left: each one "
            + ("is masked, or " if mask else "")
            + "has a gap or an unknown value in some sequence; "
            "leave out the least complete with --max-missing (in Python, max_missing=)"
        )
    if dropped.any():
        notes.append(
            f"Dropped {dropped.sum():,} of {counted(len(kept), 'column')} for a gap or an unknown value in "
            f"some sequence; {(dropped & varies).sum():,} of those varied."
        )
    return Selection(np.flatnonzero(sampled), outgroup, masked, dropped, kept, kept & varies, tuple(notes))


def _find_outgroup(alignment: Alignment, root: str) -> int | None:
    if root == "zeros" and alignment.alphabet != BINARY:
        raise InputError("the root 'zeros' needs 0/1 data; choose unknown, consensus or an outgroup's name")
    if root in ROOTS:
        return None
    names = alignment.names
    # A FASTA name is a whole line, of which people quote the first word.
    rows = [row for row, name in enumerate(names) if name == root]
    rows = rows or [row for row, name in enumerate(names) if name.split()[:1] == [root]]
    if len(rows) > 1:
        raise InputError(f"{len(rows)} rows are named {root!r}; the outgroup must be a single row")
    if not rows:
        raise InputError(
            f"the root must be {', '.join(ROOTS)} or the name of an outgroup, and no row is named {root!r} "
            f"(the names are {listed([quoted(name) for name in names], 5)})"
        )
    return rows[0]


@dataclass(frozen=True)
class Saving:
    """What ``max_missing`` would leave."""

    max_missing: float
    n: int
    columns: int


def best_saving(alignment: Alignment, selection: Selection) -> Saving | None:
    """The limit, in whole percent, that keeps most sequences times columns, if that gains a tenth or more."""
    if not selection.dropped.any():
        return None
    sampled = np.isin(np.arange(len(alignment.counts)), selection.rows)
    shares, missing = missing_shares(alignment, sampled)
    shares, missing, counts = shares[sampled], missing[sampled], alignment.counts[sampled]
    # A column stays lost for as long as the most complete row that lacks it is kept.
    order = np.argsort(shares)
    lost_from = np.where(missing.any(axis=0), shares[order][missing[order].argmax(axis=0)], np.inf)
    savings = [
        Saving(t / 100, int(counts[shares <= t / 100].sum()), int((lost_from > t / 100).sum()))
        for t in range(101)
    ]
    best = max((each for each in savings if each.n > 1), key=lambda each: each.n * each.columns)
    return best if best.n * best.columns >= 1.1 * savings[-1].n * savings[-1].columns > 0 else None
