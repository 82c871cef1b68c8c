"""Tables that say something of each named sequence: its population, its count or its date."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from coalescent._util.checks import whole_number
from coalescent._util.wording import listed, quoted
from coalescent.alignments.alignment import MAX_SEQUENCES, Alignment
from coalescent.alignments.labels import aliases, label_key, name_key, unified
from coalescent.alignments.selection import rows_named
from coalescent.errors import InputError
from coalescent.io.source import Source, content_of, label_of, text_of
from coalescent.io.table import COUNT_HEADINGS, POPULATION_HEADINGS, whole_cell

_POPULATIONS = (*POPULATION_HEADINGS, "populations", "population name", "population id", "pop id", "popid")
_GROUPS = ("group", "super pop", "superpopulation")
_DATES = ("date", "dates", "collection date", "sampling date", "sample date", "date collected", "year")
_AGES = ("age", "ages", "age bp", "bp", "ybp", "years bp", "years before present", "height")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}(?![0-9]| ?[kK])")
_TOTALS = ("total", "totals", "sum")


@dataclass(frozen=True)
class _Table:
    """The lines that begin with a name, or hold one in some other column, and the header above them."""

    headings: list[str]
    lines: list[list[str]]
    name_column: int

    @property
    def others(self) -> list[int]:
        width = max(map(len, self.lines))
        return [column for column in range(width) if column != self.name_column]

    def headed(self, headings: Collection[str]) -> int | None:
        """The column with the first of these headings that the table has."""
        keys = [" ".join(re.findall(r"[^\W_]+", label_key(heading))) for heading in self.headings]
        found = (keys.index(heading) for heading in headings if heading in keys)
        return next((column for column in found if column != self.name_column), None)

    def column(self, headings: Collection[str], what: str) -> int:
        """The column so headed, or else the one after the names if no header offers a choice."""
        if (column := self.headed(headings)) is not None:
            return column
        if not self.others:
            raise InputError(f"there is no column for the {what}")
        if self.headings and len(self.others) > 1:
            raise InputError(
                f"none of its {len(self.headings)} columns ({listed(self.headings)}) is headed '{what}'; "
                "give that heading to the one that is meant"
            )
        return next((column for column in self.others if column > self.name_column), self.others[0])

    def cell(self, line: list[str], column: int) -> str:
        return line[column] if column < len(line) else ""

    def values(self, column: int, what: str) -> dict[str, str]:
        values: dict[str, str] = {}
        for line in self.lines:
            name, value = self.cell(line, self.name_column), self.cell(line, column)
            if name and value and label_key(values.setdefault(name_key(name), value)) != label_key(value):
                raise InputError(f"{quoted(name)} {what}")
        return values


@contextmanager
def _table(what: str, source: Source, names: Collection[str]) -> Iterator[_Table]:
    """Reads the table, and names it in any error that arises from it."""
    label = label_of(source)
    try:
        texts = [line for line in text_of(content_of(source)).split("\n") if line.strip(" \t,;")]
        # A title may hold anything, so the separator is the one that most lines have.
        separator = next(
            (each for each in "\t;," if 2 * sum(each in text for text in texts) > len(texts)), " "
        )
        spaced = (" ".join(text.split()) if separator == " " else text for text in texts)
        lines = [
            [cell.strip().removeprefix(">") for cell in cells]
            for cells in csv.reader(spaced, delimiter=separator, skipinitialspace=True)
        ]
        yield _found(lines, {key for name in names for key in (*aliases(name), f"{name_key(name)}_1")})
    except (InputError, csv.Error) as error:
        raise InputError(f"the {what} {label}: {error}") from None


def _found(lines: list[list[str]], keys: set[str]) -> _Table:
    """The names tell which column holds them, and so where the table starts."""
    for line in lines:
        while line and not line[-1]:
            line.pop()
    places = [[column for column, cell in enumerate(line) if name_key(cell) in keys] for line in lines]
    if not any(places):
        raise InputError(f"it has none of the sequences' names, such as {quoted(min(keys))}")
    column = int(np.bincount([column for columns in places for column in columns]).argmax())
    first = next(index for index, columns in enumerate(places) if column in columns)
    width = max(map(len, lines[first:]))
    # Sequences that the data lack may stand between the header and the first that they have.
    above = [index for index in range(first) if len(lines[index]) >= max(width - 1, 2)]
    known = {*_POPULATIONS, *_DATES, *_AGES, *COUNT_HEADINGS, "name", "id", "sample", "haplotype", "strain"}
    headers = [index for index in above if known & {label_key(cell.lstrip("#")) for cell in lines[index]}]
    header = next(iter(headers or above), None)
    headings = [] if header is None else lines[header]
    start = first if header is None else header + 1
    indent = min(next(at for at, cell in enumerate(line) if cell) for line in lines[first:] if line)
    # R leaves the names without a heading.
    if len(headings) == width - 1 and column == 0:
        headings = ["", *headings]
    return _Table(headings[indent:], [line[indent:] for line in lines[start:] if line], column - indent)


def read_populations(
    given: Source | Mapping[str, str], names: Collection[str]
) -> tuple[dict[str, str], dict[str, str] | None]:
    """The population of each name's key, and the group of each population if the table has one."""
    if isinstance(given, Mapping):
        return {name_key(str(name)): str(label) for name, label in given.items()}, None
    with _table("population map", given, names) as table:
        has_groups = table.headed(_POPULATIONS) is not None
        column = table.column((*_POPULATIONS, "group"), "population")
        labels = table.values(column, "is in two populations")
        if len(table.others) > 1 and not table.headings and all(map(_is_decimal, labels.values())):
            raise InputError(f"column {column + 1} holds measurements; head the right column 'population'")
        if not has_groups or (group := table.headed(_GROUPS)) is None:
            return labels, None
        groups, _ = unified(table.cell(line, group) for line in table.lines)
        keys = (label_key(table.cell(line, column)) for line in table.lines)
        pairs = {pair for pair in zip(keys, groups, strict=True) if all(pair)}
        # A column that cuts across populations, such as case and control, is not a level above them.
        return labels, dict(pairs) if pairs and len(dict(pairs)) == len(pairs) else None


def _is_decimal(cell: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]+[.,][0-9]+", cell))


def with_populations(
    alignment: Alignment, labels: Mapping[str, str], groups: Mapping[str, str] | None
) -> Alignment:
    """A row that the map lacks gets an empty label, which only an outgroup may have."""
    found = (
        next((labels[key] for key in (*aliases(name), f"{name_key(name)}_1") if key in labels), "")
        for name in alignment.names
    )
    populations, notes = unified(found)
    groups = groups and {label: groups[key] for label in populations if (key := label_key(label)) in groups}
    return replace(alignment, populations=populations, groups=groups, notes=alignment.notes + notes)


def read_dates(source: Source, names: Collection[str]) -> dict[str, str]:
    with _table("table of dates", source, names) as table:
        column = table.column((*_DATES, *_AGES), "date")
        dates = table.values(column, "has two dates")
        if column == table.headed(_AGES):
            # A mark before three digits may part thousands, unless another age shows it to be decimal.
            doubtful = {name: found[1] for name, age in dates.items() if (found := _THOUSANDS.match(age))}
            others = "".join(age for name, age in dates.items() if name not in doubtful)
            for name, age in dates.items():
                if name in doubtful and (doubtful[name] == "," or "." not in others):
                    raise InputError(
                        f"the age of {quoted(name)}, {age}, may be thousands or a decimal; "
                        "write it without the mark, or with a fourth decimal place"
                    )
                dates[name] = f"{age.replace(',', '.').lower().removesuffix('bp')} bp"
        return dates


# For each name's key, its count in each population, or under None if the table has no populations.
Counts = dict[str, dict[str | None, int]]


def read_counts(given: Source | Mapping[str, int], names: Collection[str]) -> Counts:
    """From a column of counts, with or without one of populations; or from a column for each population."""
    if isinstance(given, Mapping):
        return {
            name_key(str(name)): {None: whole_number(f"the count of {name!r}", count, 0, MAX_SEQUENCES)}
            for name, count in given.items()
        }
    counts: Counts = {}
    with _table("table of counts", given, names) as table:
        population = table.headed(_POPULATIONS)
        columns: dict[int, str | None]
        if (
            table.headings
            and len(table.others) > 1
            and table.headed(COUNT_HEADINGS) is None
            and population is None
        ):
            columns = {column: table.cell(table.headings, column) for column in table.others}
            columns = {
                column: label for column, label in columns.items() if str(label).lower() not in _TOTALS
            }
        elif not table.headings and len(table.others) > 1:
            raise InputError("it has several columns after the names; give them a header")
        else:
            columns = {table.column(COUNT_HEADINGS, "count"): None}
        for line in table.lines:
            name = table.cell(line, table.name_column)
            if name.lower() in _TOTALS and name not in names:
                continue
            for column, label in columns.items():
                cell = table.cell(line, column) or ("" if label is None else "0")
                label = label if population is None else table.cell(line, population)
                if label in counts.setdefault(name_key(name), {}):
                    raise InputError(f"{quoted(name)} has two counts")
                if (count := whole_cell(cell)) is None:
                    raise InputError(
                        f"the count of {quoted(name)} must be a whole number, not {quoted(cell)}"
                    )
                counts[name_key(name)][label] = int(count)
    return counts


def with_counts(alignment: Alignment, counts: Counts, root: object) -> Alignment:
    """A row for each haplotype in each population where it was found."""
    if alignment.calls is not None:
        raise InputError("the samples of a VCF are individuals, which have no counts")
    outgroups = rows_named(alignment.names, root) if isinstance(root, str) else []
    keys = [next((key for key in aliases(name)[:2] if key in counts), None) for name in alignment.names]
    if absent := [name for row, name in enumerate(alignment.names) if not keys[row] and row not in outgroups]:
        raise InputError(f"no count is given for {listed([quoted(name) for name in absent])}")
    if unknown := [key for key in counts.keys() - set(keys) if any(counts[key].values())]:
        raise InputError(f"there is a count but no sequence for {listed(sorted(map(quoted, unknown)))}")
    if len(set(filter(None, keys))) < len(list(filter(None, keys))):
        raise InputError("several rows have the same name, so a count cannot be given to each")
    entries = [
        (row, label, count)
        for row, key in enumerate(keys)
        for label, count in [pair for pair in counts.get(key or "", {}).items() if pair[1]] or [(None, 0)]
    ]
    rows = [row for row, _, _ in entries]
    if (total := sum(count for _, _, count in entries)) > MAX_SEQUENCES:
        raise InputError(f"the counts add up to {total:,}; the limit is {MAX_SEQUENCES:,}")
    populations = alignment.populations and tuple(alignment.populations[row] for row in rows)
    if any(label for _, label, _ in entries):
        populations, _ = unified(label or "" for _, label, _ in entries)
    return replace(
        alignment,
        cells=alignment.cells[rows],
        names=tuple(alignment.names[row] for row in rows),
        counts=np.array([count for _, _, count in entries], np.int64),
        populations=populations,
        dates=alignment.dates and [alignment.dates[row] for row in rows],
        has_counts=True,
    )
