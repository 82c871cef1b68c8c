"""The counts of haplotypes, as PopART and DnaSP write them in a NEXUS file."""

import re

from coalescent._util.wording import counted, listed, quoted
from coalescent.errors import InputError
from coalescent.io._shared import whole
from coalescent.io.nexus.syntax import WORD, Block, key, unquoted

# A row of the matrix, its population if that is told, and its count there.
Entry = tuple[int, str | None, int]


def counts_of(text: str, blocks: list[Block], names: list[str]) -> tuple[list[Entry], str] | None:
    """The entries, and what in the file gives them."""
    named = {block.name: block for block in blocks}
    if "traits" in named:
        return _traits(named["traits"], names), "The TRAITS block gives"
    if "geotags" in named:
        return _geotags(named["geotags"], names), "The GEOTAGS block gives"
    if re.search(r"\[\s*Hap#\s+Freq", text):
        return _dnasp(text, names), "DnaSP's comments give"
    return None


def _cells(block: Block) -> list[tuple[str, list[str]]]:
    """The name and the values on each line."""
    lines = []
    for word, *rest in block.lines():
        name, *values = [word] if word[0] in "'\"" else word.split(",")
        lines.append((unquoted(name.rstrip(",")), " ".join([*values, *rest]).replace(",", " ").split()))
    return lines


def _traits(block: Block, names: list[str]) -> list[Entry]:
    lines = _cells(block)
    counts = {
        key(name): [whole(f"a TRAITS count of {quoted(name)}", cell) for cell in cells]
        for name, cells in lines
    }
    if len(lines) != len(names) or len(counts) != len(names) or counts.keys() != set(map(key, names)):
        odd = sorted(counts.keys() ^ set(map(key, names)))
        raise InputError(
            "TRAITS must have one line for each name in the matrix; see "
            f"{listed(odd) or 'the repeated names'}"
        )
    labels = [unquoted(word) for word in WORD.findall(block.text("traitlabels"))]
    labels = labels or [str(number + 1) for number in range(max(map(len, counts.values()), default=0))]
    if odd := [name for name, row in counts.items() if len(row) != len(labels) or not row]:
        raise InputError(
            f"TRAITS has {counted(len(labels), 'label')}, but not as many counts for {listed(odd)}"
        )
    return [
        (row, label, count)
        for row, name in enumerate(names)
        for label, count in [pair for pair in zip(labels, counts[key(name)], strict=True) if pair[1]]
        or [(labels[0], 0)]
    ]


def _geotags(block: Block, names: list[str]) -> list[Entry]:
    """A line has a latitude, a longitude and perhaps a count, and a haplotype may have several lines."""
    totals = dict.fromkeys(map(key, names), 0)
    for name, cells in _cells(block):
        if key(name) not in totals or len(cells) not in (2, 3):
            raise InputError(
                f"the GEOTAGS line of {quoted(name)} must have a row's name, its place and its count"
            )
        totals[key(name)] += whole(f"the GEOTAGS count of {quoted(name)}", (*cells, "1")[2])
    if absent := sorted(totals.keys() - {key(name) for name, _ in _cells(block)}):
        raise InputError(f"GEOTAGS has no line for {listed(absent)}")
    return [(row, None, totals[key(name)]) for row, name in enumerate(names)]


def _dnasp(text: str, names: list[str]) -> list[Entry]:
    counts = {
        key(name): int(count) for name, count in re.findall(r"\[\s*([^\s:\[\]]+):\s+([0-9]{1,15})\b", text)
    }
    if absent := [name for name in names if key(name) not in counts]:
        raise InputError(f"DnaSP's list of frequencies lacks {listed(absent)}")
    return [(row, None, counts[key(name)]) for row, name in enumerate(names)]
