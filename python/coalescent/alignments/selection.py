"""Which rows and columns of an alignment are analysed."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from numbers import Real

import numpy as np

from coalescent._util.arrays import Flags, Floats, Integers
from coalescent._util.checks import whole_number
from coalescent._util.wording import counted, listed, quoted
from coalescent.alignments.alignment import BINARY, GAP, MAX_POSITION, MISSING, Alignment, is_known
from coalescent.alignments.labels import label_key
from coalescent.errors import InputError

ROOTS = ("unknown", "zeros", "consensus")
MAX_MASKED = 1_000_000


@dataclass(frozen=True, eq=False)
class Selection:
    """The sampled rows, the outgroup's row, and what is known of each column.

    Attributes
    ----------
    masked
        Left out by the user's ``mask`` or by the file.
    observed, absent, varies
        Some sampled row has a base; all of them have a gap; two of them have different bases.
    dropped, kept, variable
        Under infinite sites: left out for a missing value; analysed; analysed, and varying.
    """

    rows: Integers
    outgroup: int | None
    mask: tuple[int, ...]
    masked: Flags
    observed: Flags
    absent: Flags
    varies: Flags
    dropped: Flags
    kept: Flags
    variable: Flags
    notes: tuple[str, ...]

    def labels(self, alignment: Alignment) -> tuple[str, ...]:
        """The distinct populations of the sampled rows."""
        labels = alignment.populations
        return tuple(dict.fromkeys(labels[row] for row in self.rows)) if labels else ()

    @property
    def dropping_notes(self) -> tuple[str, ...]:
        if not self.dropped.any():
            return ()
        return (
            f"Dropped {self.dropped.sum():,} of {counted(len(self.kept), 'column')} for a gap or an unknown "
            f"value in some sequence; {(self.dropped & self.varies).sum():,} of those varied.",
        )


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
    missing = ~is_known(alignment.cells)
    missing = missing[:, ~missing[sampled].all(axis=0) & ~alignment.excluded]
    return missing.sum(axis=1) / max(missing.shape[1], 1), missing


def _sampled_rows(
    alignment: Alignment, outgroup: int | None, population: str | None, max_missing: float | None
) -> tuple[Flags, list[str]]:
    sampled, notes = alignment.counts > 0, []
    if outgroup is not None and sampled[outgroup]:
        sampled[outgroup] = False
        notes.append(f"The outgroup {quoted(alignment.names[outgroup])} was left out of the sample.")
    labels = np.array(alignment.populations or (), object)
    if labels.size and (unlabelled := np.flatnonzero(sampled & (labels == ""))).size:
        raise InputError(
            f"no population is given for {listed([quoted(alignment.names[row]) for row in unlabelled])}"
        )
    if population is not None:
        present = list(dict.fromkeys(labels[sampled])) if labels.size else []
        chosen = [label for label in present if label_key(label) == label_key(str(population))]
        if not chosen:
            raise InputError(
                f"there is no population {population!r}; the data have {listed(present) or 'no labels'}"
            )
        sampled &= labels == chosen[0]
    if max_missing is not None:
        notes += leave_out_gappy(alignment, sampled, missing_shares(alignment, sampled)[0], max_missing)
    return sampled, notes


def leave_out_gappy(alignment: Alignment, sampled: Flags, shares: Floats, most: float) -> list[str]:
    """Takes the rows that miss too much out of ``sampled``, and returns a note of them."""
    if not isinstance(most, Real) or not 0 <= most <= 1:
        raise InputError(f"the most that a sequence may miss is a share from 0 to 1, not {most!r}")
    gappy = np.flatnonzero(sampled & (shares > most))
    if not gappy.size:
        return []
    n, lost = int(alignment.counts[sampled].sum()), int(alignment.counts[gappy].sum())
    if n - lost < 2 <= n:
        which = f"all {n:,}" if lost == n else f"{lost:,} of the {n:,}"
        raise InputError(
            f"--max-missing {most:g} (in Python, max_missing=) left out {which} sequences; the least share "
            f"that any of those misses is {shares[gappy].min():.3g}"
        )
    sampled[gappy] = False
    return [
        f"Left out {counted(lost, 'sequence')} with more than {100 * most:g}% missing: "
        f"{listed([alignment.names[row] for row in gappy])}."
    ]


def select(
    alignment: Alignment,
    root: str,
    mask: tuple[int, ...],
    population: str | None,
    max_missing: float | None,
    length: int | None,
) -> Selection:
    """Leaves out the outgroup and unwanted rows, and then masked columns and those with a missing value."""
    outgroup = _find_outgroup(alignment, root)
    sampled, notes = _sampled_rows(alignment, outgroup, population, max_missing)
    n = int(alignment.counts[sampled].sum())
    if n < 2:
        besides = "" if outgroup is None else " besides the outgroup"
        raise InputError(f"only {counted(n, 'sequence')}{besides}; at least 2 are needed")

    cells = alignment.cells if sampled.all() else alignment.cells[sampled]
    # Most columns hold one base throughout, and need no closer look.
    mixed = ~is_known(np.bitwise_or.reduce(cells, axis=0))
    cells = cells.compress(mixed, axis=1)
    known, least = is_known(cells), cells.min(axis=0)
    incomplete, varies, absent, observed = mixed.copy(), mixed.copy(), mixed.copy(), ~mixed
    incomplete[mixed] = ~known.all(axis=0)
    varies[mixed] = np.bitwise_count(np.bitwise_or.reduce(cells * known, axis=0)) > 1
    absent[mixed], observed[mixed] = least == GAP, least < MISSING
    if outgroup is not None:
        incomplete |= ~is_known(alignment.cells[outgroup])

    masked = alignment.excluded
    if mask:
        chosen = np.isin(alignment.positions, mask)
        # Between the sites of a longer sequence, a mask still leaves out invariant ones.
        if not chosen.any() and not _reaches_unlisted(mask, alignment, length or alignment.length):
            raise InputError(f"the data have none of the masked positions ({listed(mask)})")
        notes.append(
            f"The mask left out {counted(chosen.sum(), 'column')} ({(chosen & varies).sum()} variable)."
        )
        if not alignment.located and (others := np.setdiff1d(mask, alignment.positions).tolist()):
            notes.append(f"These masked positions are not in the data: {listed(others)}.")
        # The rest of a block of invariant sites stays.
        masked = masked | (chosen & (alignment.widths == 1))
        if masked.all() and not alignment.located:
            raise InputError("no column is left: each one is masked")
    dropped = incomplete & ~masked
    kept = ~(dropped | masked)
    return Selection(
        rows=np.flatnonzero(sampled),
        outgroup=outgroup,
        mask=mask,
        masked=masked,
        observed=observed,
        absent=absent,
        varies=varies,
        dropped=dropped,
        kept=kept,
        variable=kept & varies,
        notes=tuple(notes),
    )


def _reaches_unlisted(mask: tuple[int, ...], alignment: Alignment, length: int | None) -> bool:
    if length is None or not alignment.located:
        return False
    return bool(mask[0] <= max(length, alignment.positions.max(initial=0)))


def rows_named(names: tuple[str, ...], root: str) -> list[int]:
    """The rows that the root may mean. A FASTA name is a whole line, of which people quote the first word."""
    if root in ROOTS:
        return []
    rows = [row for row, name in enumerate(names) if name == root]
    return rows or [row for row, name in enumerate(names) if name.split()[:1] == [root]]


def _find_outgroup(alignment: Alignment, root: str) -> int | None:
    if root == "zeros" and alignment.alphabet != BINARY:
        raise InputError("the root 'zeros' needs 0/1 data; choose unknown, consensus or an outgroup's name")
    if root in ROOTS:
        return None
    names = alignment.names
    rows = rows_named(names, root)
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
    gains = best.n * best.columns >= 1.1 * savings[-1].n * savings[-1].columns
    return best if gains and best.columns else None


def no_column_left(alignment: Alignment, selection: Selection) -> str:
    """Why the infinite-sites model has nothing to analyse, and what would help."""
    masked = "is masked, or " if selection.masked.any() else ""
    message = f"no column is left: each one {masked}has a gap or an unknown value in some sequence"
    if (saving := best_saving(alignment, selection)) is None:
        return (
            f"{message}, and no --max-missing (in Python, max_missing=) would keep two sequences and a column"
        )
    return (
        f"{message}; --max-missing {saving.max_missing:g} (in Python, max_missing=) would keep "
        f"{saving.n:,} of {alignment.counts[selection.rows].sum():,} sequences and "
        f"{counted(saving.columns, 'column')}"
    )
