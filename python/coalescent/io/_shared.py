"""Small pieces that several readers need."""

import re
from collections.abc import Iterator, Sequence

from coalescent._util.wording import listed, quoted
from coalescent.alignments.alignment import ASKS_FOR_LENGTH
from coalescent.errors import InputError

YEARS_IN = {"year": 1.0, "month": 1 / 12, "day": 1 / 365.25}
VARIABLE_ONLY = f"Only the polymorphic sites are in the file.{ASKS_FOR_LENGTH}"


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without their surrounding space, one at a time."""
    for number, line in enumerate(re.finditer(r".*\n?", text), 1):
        if stripped := line[0].strip():
            yield number, stripped


def whole(what: str, word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", word):
        raise InputError(f"{what} must be a whole number, not {quoted(word)}")
    return int(word)


def choose(kind: str, present: Sequence[str], wanted: str | None) -> str:
    """The one to read of the contigs or loci, as ``kind`` calls them."""
    if wanted is None and len(present) == 1:
        return present[0]
    if wanted is None:
        raise InputError(
            f"there are several {kind} ({listed(present)}); choose one with --contig (in Python, contig=)"
        )
    if wanted not in present:
        raise InputError(f"none of the {kind} is {wanted!r}; the file has {listed(present)}")
    return wanted


def without_comments(text: str, quotes: bool) -> str:
    """Takes out comments in square brackets, which nest. With ``quotes``, brackets within a 'name' stay."""
    pieces, depth, start = [], 0, 0
    outside = re.compile(r"\[|(?<![^\s;\]=:,])'(?:[^'\n]|'')*+'" if quotes else r"\[")
    inside, place = re.compile(r"[\[\]]"), 0
    while match := (inside if depth else outside).search(text, place):
        place = match.end()
        if match[0] == "[":
            pieces.append(text[start : match.start()] if depth == 0 else "")
            depth += 1
        elif match[0] == "]":
            depth, start = depth - 1, place
    if depth:
        raise InputError("a comment that opens with '[' is never closed")
    return "".join([*pieces, text[start:]])


def standard_symbols(sequence: str, match: str, unknown: str) -> str:
    """Turns a file's own symbols for 'as in the first row' and for missing data into '.' and '?'."""
    for symbol in {*unknown.upper(), *unknown.lower()} - {"-", "?"}:
        sequence = sequence.replace(symbol, "?")
    return sequence.replace(match, ".") if match else sequence
