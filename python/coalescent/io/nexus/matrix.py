"""The matrix of a NEXUS file."""

import re
from functools import reduce
from operator import or_

from coalescent._util.wording import counted, listed, quoted
from coalescent.alignments.alignment import CELLS, LETTERS, MISSING, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import standard_symbols, whole
from coalescent.io.nexus.syntax import QUOTED, WORD, Block, unquoted

_STATES = r"[{(][A-Za-z01, ]+[})]"


def read_matrix(block: Block, settings: dict[str, str]) -> tuple[list[str], list[str]]:
    """The names, and the sequences in the standard symbols."""
    kind = settings.get("datatype", "standard").lower()
    if kind not in ("dna", "rna", "nucleotide", "standard"):
        raise InputError(f"the NEXUS DATATYPE is {quoted(kind)}; only nucleotides can be analysed")
    if (
        settings.get("transpose", "no").lower() != "no"
        or "nolabels" in settings
        or settings.get("labels") == "no"
    ):
        raise InputError(
            "the NEXUS matrix is transposed or has no names; save it with a named row for each sequence"
        )
    columns = whole("NCHAR", settings.get("nchar", ""))
    rows = whole("NTAX", settings["ntax"]) if "ntax" in settings else None
    check_rows(rows or 0)
    lines = [words for words in map(_words, block.text("matrix").split("\n")) if words]
    interleaved = settings.get("interleave", "no").lower() != "no"
    names, pieces = _interleaved(lines, rows) if interleaved else _sequential(lines, columns)
    sequences = ["".join(row) for row in pieces]
    for name, sequence in zip(names, sequences, strict=True):
        if len(sequence) != columns:
            raise InputError(
                f"{quoted(name)} has {counted(len(sequence), 'character')}, but NCHAR is {columns:,}"
            )
    if rows is not None and len(names) != rows:
        raise InputError(
            f"the matrix has {counted(len(names), 'row')} ({listed(names[-1:])} last), but NTAX is {rows:,}"
        )
    if equated := re.findall(rf"(\S)\s*=\s*({_STATES}|\S)", settings.get("equate", "")):
        meanings = {
            ord(case): _coded(states) for symbol, states in equated for case in (symbol, symbol.swapcase()[0])
        }
        sequences = [each.translate(meanings) for each in sequences]
    unknown = settings.get("missing", "?")[:1] + settings.get("gap", "-")[:1]
    return names, [standard_symbols(each, settings.get("matchchar", "")[:1], unknown) for each in sequences]


def _words(line: str) -> list[str]:
    """A set of states may have spaces in it, but is part of one word."""
    if "{" in line or "(" in line:
        line = re.sub(rf"({QUOTED})|{_STATES}", lambda match: match[1] or match[0].replace(" ", ""), line)
    return WORD.findall(line)


def _coded(word: str) -> str:
    """With the ambiguity code in place of each set of states, such as {AG}."""

    def code(match: re.Match[str]) -> str:
        states = re.findall(r"\w", match[0].upper())
        cell = reduce(or_, (CELLS.get(state, MISSING) for state in states), 0)
        return LETTERS[cell] if 0 < cell < MISSING else "?"

    return re.sub(_STATES, code, word) if "{" in word or "(" in word else word


def _interleaved(lines: list[list[str]], rows: int | None) -> tuple[list[str], list[list[str]]]:
    """Later blocks are matched by name, and by place where names repeat."""
    rows = rows or len({line[0] for line in lines})
    names = [unquoted(line[0]) for line in lines[:rows]]
    pieces = [list(map(_coded, line[1:])) for line in lines[:rows]]
    places = {name: row for row, name in enumerate(names)}
    for number, (word, *rest) in enumerate(lines[rows:]):
        name = unquoted(word)
        if name not in places:
            raise InputError(f"{quoted(name)} is not among the first {rows:,} rows that NTAX promises")
        pieces[number % rows if names[number % rows] == name else places[name]] += map(_coded, rest)
    return names, pieces


def _sequential(lines: list[list[str]], columns: int) -> tuple[list[str], list[list[str]]]:
    names: list[str] = []
    pieces: list[list[str]] = []
    length = columns
    for word in (word for line in lines for word in line):
        if length >= columns:
            names.append(unquoted(word))
            pieces.append([])
            length = 0
        else:
            pieces[-1].append(_coded(word))
            length += len(pieces[-1][-1])
    return names, pieces
