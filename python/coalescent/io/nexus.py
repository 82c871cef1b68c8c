"""NEXUS matrices, with PopART's TRAITS counts. The libraries that read both take a second for
each megabyte.
"""

import re

from coalescent._util.wording import counted, listed, quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import standard_symbols, whole, without_comments

_QUOTED = r"'(?:[^'\n]|'')*+'"
_WORD = re.compile(rf"""{_QUOTED}|"[^"\n]*+"|\S+""")
_COMMAND = re.compile(rf"\s*+(\w*+)((?:[^;']++|(?<!\S){_QUOTED}|')*+)(;|$)")
_Block = dict[str, str]


def _unquoted(word: str) -> str:
    return word[1:-1].replace("''", "'") if len(word) > 1 and word[0] == word[-1] in "'\"" else word


def _blocks(text: str) -> list[tuple[str, _Block]]:
    """Each block's name, and the text of its commands."""
    blocks: list[tuple[str, _Block]] = []
    for word, rest, end in (
        match.groups() for match in _COMMAND.finditer(without_comments(text, True).lstrip()[6:])
    ):
        if word.lower() == "begin":
            blocks.append((rest.strip().lower(), {}))
        elif word.lower() == "matrix" and not end:
            raise InputError("the NEXUS matrix does not end with ';', so the file may be cut off")
        elif blocks:
            blocks[-1][1][word.lower()] = rest
    return blocks


def _settings(block: _Block) -> dict[str, str]:
    text = f"{block.get('dimensions', '')} {block.get('format', '')}"
    pairs = re.findall(rf"""(\w+)(?:\s*=\s*({_QUOTED}|"[^"]*"|\S+))?""", text)
    return {key.lower(): _unquoted(value) or "yes" for key, value in pairs}


def _lines(block: _Block) -> list[list[str]]:
    return [words for words in map(_WORD.findall, block.get("matrix", "").split("\n")) if words]


def parse(text: str) -> Rows:
    blocks = _blocks(text)
    matrices = [block for name, block in blocks if name in ("data", "characters") and "matrix" in block]
    if len(matrices) != 1:
        raise InputError(
            f"the NEXUS file needs one DATA or CHARACTERS block with a matrix, not {len(matrices)}"
        )
    settings = _settings(dict(blocks).get("taxa", {})) | _settings(matrices[0])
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
    rows, columns = (whole(key.upper(), settings.get(key, "")) for key in ("ntax", "nchar"))
    check_rows(rows)
    # A set of states, as in {AG}, is one unknown base.
    lines = _lines({"matrix": re.sub(r"(?<=[\sA-Z?.})-])[{(][ACGT, ]+[})]", "?", matrices[0]["matrix"])})
    interleaved = settings.get("interleave", "no").lower() != "no"
    names, sequences = _interleaved(lines, rows) if interleaved else _sequential(lines, columns)
    for name, sequence in zip(names, sequences, strict=True):
        if len(sequence) != columns:
            raise InputError(
                f"{quoted(name)} has {counted(len(sequence), 'character')}, but NCHAR is {columns:,}"
            )
    if len(names) != rows:
        raise InputError(
            f"the matrix has {counted(len(names), 'row')} ({listed(names[-1:])} last), but NTAX is {rows:,}"
        )
    unknown = settings.get("missing", "?")[:1] + settings.get("gap", "-")[:1]
    sequences = [standard_symbols(each, settings.get("matchchar", "")[:1], unknown) for each in sequences]
    traits = dict(blocks).get("traits")
    return Rows(sequences, names) if traits is None else _with_traits(names, sequences, traits)


def _interleaved(lines: list[list[str]], rows: int) -> tuple[list[str], list[str]]:
    """Later blocks are matched by name, and by place where names repeat."""
    names, pieces = [_unquoted(line[0]) for line in lines[:rows]], [line[1:] for line in lines[:rows]]
    places = {name: row for row, name in enumerate(names)}
    for number, (word, *rest) in enumerate(lines[rows:]):
        name = _unquoted(word)
        if name not in places:
            raise InputError(f"{quoted(name)} is not among the first {rows:,} rows that NTAX promises")
        pieces[number % rows if names[number % rows] == name else places[name]] += rest
    return names, ["".join(row) for row in pieces]


def _sequential(lines: list[list[str]], columns: int) -> tuple[list[str], list[str]]:
    names: list[str] = []
    pieces: list[list[str]] = []
    length = columns
    for word in (word for line in lines for word in line):
        if length >= columns:
            names.append(_unquoted(word))
            pieces.append([])
            length = 0
        else:
            pieces[-1].append(word)
            length += len(word)
    return names, ["".join(row) for row in pieces]


def _with_traits(names: list[str], sequences: list[str], block: _Block) -> Rows:
    """A row for each haplotype in each population where it was found."""

    def key(name: str) -> str:
        return name.replace("_", " ")

    counts = {}
    for word, *rest in _lines(block):
        name = _unquoted(word).rstrip(",")
        counts[key(name)] = [
            whole(f"a TRAITS count of {quoted(name)}", cell)
            for cell in " ".join(rest).replace(",", " ").split()
        ]
    if len(_lines(block)) != len(names) or len(counts) != len(names) or counts.keys() != set(map(key, names)):
        odd = sorted(counts.keys() ^ set(map(key, names)))
        raise InputError(
            "TRAITS must have one line for each name in the matrix; see "
            f"{listed(odd) or 'the repeated names'}"
        )
    labels = [_unquoted(word) for word in _WORD.findall(block.get("traitlabels", ""))]
    labels = labels or [str(number + 1) for number in range(max(map(len, counts.values()), default=0))]
    if odd := [name for name, row in counts.items() if len(row) != len(labels) or not row]:
        raise InputError(
            f"TRAITS has {counted(len(labels), 'label')}, but not as many counts for {listed(odd)}"
        )
    kept = [
        (row, label, count)
        for row, name in enumerate(names)
        for label, count in [pair for pair in zip(labels, counts[key(name)], strict=True) if pair[1]]
        or [(labels[0], 0)]
    ]
    return Rows(
        sequences=[sequences[row] for row, _, _ in kept],
        names=[names[row] for row, _, _ in kept],
        populations=[label for _, label, _ in kept],
        counts=[count for _, _, count in kept],
        notes=(
            f"The TRAITS block gives counts: {len(names):,} rows stand for {sum(c for _, _, c in kept):,} "
            "sequences.",
        ),
    )
