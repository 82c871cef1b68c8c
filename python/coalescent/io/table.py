"""0/1 tables: a row for each haplotype, and optionally a title, a header, names and counts."""

import csv
import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.wording import counted, quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError

COUNT_HEADINGS = ("count", "counts", "n", "freq", "frequency", "multiplicity")
NAME_HEADINGS = ("", "name", "names", "id", "haplotype", "hap", "sample", "sequence", "individual")
POPULATION_HEADINGS = ("population", "pop", "deme")
# Of the tables that we write, whose first line also gives what a bare table cannot.
VERSION = 1

_STAMP = re.compile(
    r'[\s"]*# coalescent table ([0-9]{1,9})(?: root=(zeros|unknown))?(?: length=([0-9]{1,15}))?'
)
_WORDS = {"false": "0", "true": "1"} | dict.fromkeys(["?", "-", "n", "x", "na", "n/a", "#n/a", "nan"], "?")
# Leading zeros are left out, since 01 is more likely a haplotype than a number.
_NUMBER = re.compile(r"\+?(?:0|[1-9][0-9]*)(?:[.,][0-9]*)?(?:e[+-]?[0-9]+)?", re.IGNORECASE)
_GROUPED_OR_DECIMAL = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_LONE_DIGIT = re.compile(
    r"""(?:^|[\s,;"])(?:[01](?:[.,]0+(?:e\+0+)?)?|true|false)(?:$|[\s,;"])""", re.IGNORECASE
)


class _Line(NamedTuple):
    number: int
    cells: list[str]


def parse(text: str) -> Rows:
    lines, width = _split(text)
    stamp = _STAMP.match(text)
    if stamp and int(stamp[1]) > VERSION:
        raise InputError(f"the table has version {stamp[1]}, and this release reads up to {VERSION}; upgrade")
    populations = _take_populations(lines, width)
    width -= populations is not None
    # Our own tables have a header on their second line, whatever the names below it look like.
    rows = (
        index for index, line in enumerate(lines) if (index > 1 if stamp else _is_data(line.cells, width))
    )
    if (start := next(rows, None)) is None:
        raise _not_a_table()
    titles, body = lines[:start], lines[start:]
    _check_shape(body, may_total=not stamp)
    width = len(body[0].cells)
    header = _take_header(titles, body)
    notes = [
        f"Line {line.number} was skipped as a title: {quoted(' '.join(line.cells))}."
        for line in titles[:3]
        if not line.cells[0].startswith("#")
    ]

    count_column = _count_column(header, body)
    if count_column is not None and header is None:
        notes.append("The last column holds values above 1, so it was read as the count of each row.")
    named = count_column != 0 and _has_names(header, body)
    columns = [column for column in range(named, width) if column != count_column]
    if not columns:
        raise InputError("the table has no column of 0 and 1")
    headings = [header[column] for column in columns] if header else []
    positions = _positions(headings)
    if headings and positions is None:
        odd = next((heading for heading in headings if whole_cell(heading) is None), "")
        notes.append(f"The heading {quoted(odd)} is not a plain whole number, so sites are numbered from 1.")

    def own_text(cell: str) -> str:
        return cell.removeprefix("'") if stamp else cell

    counts = None if count_column is None else [_count(line, count_column) for line in body]
    # Our own tables have the column even if nobody stated any counts.
    if stamp and counts and set(counts) == {1}:
        counts = None
    return Rows(
        sequences=[_sequence(line, columns) for line in body],
        names=[own_text(line.cells[0]) for line in body] if named else None,
        counts=counts,
        positions=positions,
        populations=(populations and [own_text(populations.get(line.number, "")) for line in body]) or None,
        notes=tuple(notes),
        length=int(stamp[3]) if stamp and stamp[3] else None,
        root=stamp[2] if stamp else None,
    )


def _take_populations(lines: list[_Line], width: int) -> dict[int, str] | None:
    """Removes a column headed as the population, and returns its cell on each line."""
    for index, line in enumerate(lines[:20]):
        places = [place for place, cell in enumerate(line.cells) if cell.lower() in POPULATION_HEADINGS]
        if places and len(line.cells) == width > 1:
            return {
                each.number: each.cells.pop(places[0]) for each in lines[index:] if len(each.cells) == width
            }
    return None


def _positions(headings: list[str]) -> ArrayLike | None:
    """Whole numbers, or fractions of the locus."""
    if headings and all(whole_cell(heading) is not None for heading in headings):
        return [whole_cell(heading) or 0 for heading in headings]
    numbers = np.array([_number(heading) for heading in headings], float)
    return numbers if headings and (numbers <= 1).all() else None


def _not_a_table() -> InputError:
    return InputError(
        "this is neither FASTA, which starts with '>', nor another format that is read, nor a table with "
        "a 0 or 1 in a cell for each site"
    )


def _split(text: str) -> tuple[list[_Line], int]:
    """The cells of the lines that have any, and the width of the last row that holds a 0 or 1."""
    check_rows(text.count("\n") - 1)
    raw = text.split("\n")
    # Titles and footers can hold anything, so the separator is judged from a row of data.
    last = next((index for index in reversed(range(len(raw))) if _LONE_DIGIT.search(raw[index])), None)
    if last is None:
        raise _not_a_table()
    unquoted = re.sub(r'"[^"]*"', "", raw[last].strip())
    separator = next((each for each in "\t;," if each in unquoted), " ")
    lines, width = [], 0
    for index, line in enumerate(raw):
        if separator == " ":
            line = " ".join(line.split())
        try:
            cells = [
                cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
        except csv.Error as error:
            raise InputError(f"line {index + 1} cannot be split into cells: {error}") from None
        while cells and not cells[-1]:
            cells.pop()
        if index == last:
            width = len(cells)
        if cells:
            lines.append(_Line(index + 1, cells))
    # A spreadsheet's table need not start in column A.
    indents = [
        next(i for i, cell in enumerate(line.cells) if cell) for line in lines if len(line.cells) == width
    ]
    indent = min(indents, default=0)
    for _, cells in lines:
        if not any(cells[:indent]):
            del cells[:indent]
    return lines, width - indent


@lru_cache(maxsize=1024)
def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


@lru_cache(maxsize=1024)
def _state(cell: str) -> str:
    """0, 1, or ? for a missing value. Empty if the cell is none of these."""
    number = _number(cell)
    return _WORDS.get(cell.lower(), "") if number is None else {0.0: "0", 1.0: "1"}.get(number, "")


def _rises(cells: list[str]) -> bool:
    """Whether the numbers among the cells could be positions in order."""
    numbers = [number for number in map(_number, cells) if number is not None]
    return len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))


def _is_data(cells: list[str], width: int) -> bool:
    """Whether a line is a row of data, even a damaged one, which must not pass for a title or a header."""
    # N is a missing value as well as a heading, so it is no evidence either way.
    states = sum(bool(_state(cell)) for cell in cells if cell != "N")
    heads_counts = any(cell.lower() in COUNT_HEADINGS for cell in cells if cell != "N")
    if heads_counts and max(cells.count("0"), cells.count("1")) < 2:
        return False
    if _rises(cells):
        above_one = sum((_number(cell) or 0) > 1 for cell in cells)
        if above_one > 1 or cells[0].lower() in NAME_HEADINGS:
            return False
    if len(cells) != width:
        return 2 * states > len(cells)
    return states > sum(bool(cell) and _number(cell) is None and not _state(cell) for cell in cells[1:])


def _check_shape(body: list[_Line], may_total: bool) -> None:
    first, last = body[0], body[-1]
    for line in body:
        if len(line.cells) != len(first.cells):
            raise InputError(
                f"line {line.number} ({quoted(' '.join(line.cells), 30)}) has "
                f"{counted(len(line.cells), 'cell')}, but line {first.number} has {len(first.cells)}; "
                "every row needs a value in each column"
            )
    if may_total and last.cells[0].lower() in ("total", "totals", "sum"):
        raise InputError(f"line {last.number} is a row of totals, not a haplotype; remove it")


def _take_header(titles: list[_Line], body: list[_Line]) -> list[str] | None:
    """Removes the line before the data from ``titles`` if it heads every column."""
    if not titles:
        return None
    cells, first = titles[-1].cells, body[0].cells
    if cells[0] == "#" and len(cells) > len(first):
        cells = cells[1:]
    # R and aligned text leave the names without a heading.
    if len(cells) == len(first) - 1 > 1 and (not _state(first[0]) or _numbers_rows(body)):
        cells = ["", *cells]
    if len(cells) != len(first):
        return None
    titles.pop()
    return [cells[0].lstrip("# "), *cells[1:]]


def _numbers_rows(body: list[_Line]) -> bool:
    return all(line.cells[0] == str(row) for row, line in enumerate(body, 1))


def _count_column(header: list[str] | None, body: list[_Line]) -> int | None:
    if header is not None:
        columns = [column for column, heading in enumerate(header) if heading.lower() in COUNT_HEADINGS]
        if len(columns) > 1:
            raise InputError(
                f"columns {columns[0] + 1} and {columns[1] + 1} are both headed as counts; keep one"
            )
        return columns[0] if columns else None
    last = [_number(line.cells[-1]) or 0 for line in body]
    if max(last) <= 1:
        return None
    if _rises(body[0].cells) and max(last[1:], default=0) <= 1 and 0 in last:
        raise InputError(
            f"line {body[0].number} could be a header of positions or a haplotype with its count; "
            "give the table a header with a column named 'name' or 'count'"
        )
    return len(body[0].cells) - 1


def _has_names(header: list[str] | None, body: list[_Line]) -> bool:
    if header is not None and header[0].lower() in NAME_HEADINGS:
        return True
    cells = [line.cells[0] for line in body]
    # Among mostly 0 and 1, a word is a slip in a site, and a string of 0 and 1 is a whole haplotype.
    words = sum(_number(cell) is None and not _state(cell) and bool(cell.strip("01")) for cell in cells)
    return words > 0 and words >= sum(cell in ("0", "1") for cell in cells)


def whole_cell(cell: str) -> float | None:
    """A whole number as a spreadsheet writes it, unless it may be either thousands or a decimal."""
    number = None if _GROUPED_OR_DECIMAL.fullmatch(cell) else _number(cell)
    return number if number is not None and number.is_integer() else None


def _count(line: _Line, column: int) -> float:
    count = whole_cell(line.cells[column])
    if count is None:
        raise InputError(
            f"line {line.number} has the count {quoted(line.cells[column])}; write a whole number of "
            "sequences, in digits only"
        )
    return count


def _sequence(line: _Line, columns: list[int]) -> str:
    sequence = "".join([_state(line.cells[column]) for column in columns])
    if len(sequence) == len(columns):
        return sequence
    column = next(column for column in columns if not _state(line.cells[column]))
    cell = line.cells[column]
    advice = "write 0 or 1 for each site, or ? where it is unknown"
    if (_number(cell) or 0) > 1:
        advice += ". Dosages have no phase and cannot be used; head counts with 'count' and names with 'name'"
    found = f"holds {quoted(cell)}" if cell else "is empty"
    raise InputError(f"line {line.number}, column {column + 1} {found}; {advice}")
