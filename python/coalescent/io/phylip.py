"""PHYLIP, whose dialect is not stated: every one is tried, and those that fit must agree."""

import re
from collections.abc import Callable
from itertools import product

from coalescent._util.wording import counted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import whole

_LEGAL = re.compile(r"[ACGTURYSWKMBDHVNXI?.\-]*|[01?.\-]*", re.IGNORECASE)
_Split = Callable[[str], tuple[str, str]]
# The names, the sequences, and the lines that they took.
_Reading = tuple[list[str], list[str], int]


def _relaxed(line: str) -> tuple[str, str]:
    name, *rest = line.split()
    return name, "".join(rest)


def _strict(line: str) -> tuple[str, str]:
    return line[:10].strip(), "".join(line[10:].split())


def _numbered(line: str) -> tuple[str, str]:
    """Digits among nucleotides number the sites."""
    name, sequence = _strict(line)
    return name, re.sub(r"[0-9]", "", sequence)


def _numbered_relaxed(line: str) -> tuple[str, str]:
    name, sequence = _relaxed(line)
    return name, re.sub(r"[0-9]", "", sequence)


def _unnamed(line: str, split: _Split) -> str:
    """The bases of a line that continues a sequence."""
    return split(f"{'name':10} {line}")[1]


def _interleaved(lines: list[str], rows: int, columns: int, split: _Split) -> _Reading:
    named = [split(line) for line in lines[:rows]]
    pieces, length, used = [[start] for _, start in named], len(named[0][1]), rows
    while length < columns and used < len(lines):
        for row, line in zip(pieces, lines[used : used + rows], strict=False):
            row.append(_unnamed(line, split))
        length, used = length + len(pieces[0][-1]), used + rows
    return [name for name, _ in named], ["".join(row) for row in pieces], used


def _sequential(lines: list[str], rows: int, columns: int, split: _Split, first: int = 0) -> _Reading:
    names: list[str] = []
    sequences, used = [], first
    while len(names) < rows and used < len(lines):
        name, start = split(lines[used])
        pieces, length, used = [start], len(start), used + 1
        while length < columns and used < len(lines):
            pieces.append(_unnamed(lines[used], split))
            length, used = length + len(pieces[-1]), used + 1
        names.append(name)
        sequences.append("".join(pieces))
    return names, sequences, used - first


def _misfits(reading: _Reading, rows: int, columns: int) -> list[int]:
    sequences = reading[1]
    wrong = [row for row, each in enumerate(sequences) if len(each) != columns or not _LEGAL.fullmatch(each)]
    return [*wrong, *range(len(sequences), rows)]


def named_sequences(lines: list[str], rows: int, columns: int, where: str, first: int) -> _Reading:
    """Sequences one after another from the line ``first``, as other programs borrow the layout."""
    for split in (_strict, _relaxed):
        reading = _sequential(lines, rows, columns, split, first)
        if not _misfits(reading, rows, columns):
            return reading
    row = _misfits(_sequential(lines, rows, columns, _strict, first), rows, columns)[0]
    raise InputError(
        f"in {where}, sequence {row + 1} of {rows:,} is not a name of 10 characters and then {columns:,} "
        "nucleotides; the file may be cut off"
    )


def parse(text: str) -> Rows:
    header, *lines = [line for line in text.split("\n") if line.strip()]
    rows, columns = (whole("the PHYLIP header", word) for word in header.split()[:2])
    check_rows(rows)
    if len(lines) < rows:
        raise InputError(
            f"the PHYLIP header promises {rows:,} sequences, but {counted(len(lines), 'line')} follow"
        )
    readings: list[_Reading] = []
    for splits in ((_relaxed, _strict), (_numbered, _numbered_relaxed)):
        layouts = product(splits, (_interleaved, _sequential))
        readings += [layout(lines, rows, columns, split) for split, layout in layouts]
        if fitting := [reading for reading in readings if not _misfits(reading, rows, columns)]:
            break
    if not fitting:
        row = min((_misfits(reading, rows, columns) for reading in readings), key=len)[0]
        raise InputError(
            f"no PHYLIP layout gives {rows:,} sequences of {columns:,} nucleotides; the nearest fails at "
            f"sequence {row + 1}"
        )
    names, sequences, used = fitting[0]
    if any(other != sequences for _, other, _ in fitting):
        raise InputError("the PHYLIP file reads in two ways, with different sequences; save it as FASTA")
    if any(re.fullmatch(r"\s*\d+\s+\d+(\s+[IS])?\s*", line) for line in lines[used:]):
        raise InputError("the PHYLIP file has a second header, so it holds several loci; keep one")
    unread = len(lines) - used
    notes = (f"Left {counted(unread, 'line')} after the last sequence unread.",) if unread else ()
    return Rows(sequences, names, notes=notes)
