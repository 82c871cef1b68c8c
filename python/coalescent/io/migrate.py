"""MIGRATE's input files of sequences or linked SNPs: each population, with its individuals at every locus."""

import re
from itertools import accumulate, pairwise

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError
from coalescent.io._shared import whole
from coalescent.io.phylip import named_sequences

# For each locus, the name, sequence and population of each row.
_Loci = list[list[tuple[str, str, str]]]


def parse(text: str) -> list[Rows]:
    header, sites, *lines = [line for line in text.split("\n") if line.strip() and line.lstrip()[0] != "#"]
    words = header.split()
    kind = words.pop(0).lower() if words[0].isalpha() else "s"
    if kind not in ("s", "n"):
        raise InputError(f"the MIGRATE data type is {kind!r}; only sequences and linked SNPs can be analysed")
    num_populations, num_loci = (whole("MIGRATE's number of populations or loci", word) for word in words[:2])
    # Version 4 puts each locus in brackets, which may hold several linked parts.
    groups = re.findall(r"[(\[]([^()\[\]]*)[)\]]", sites) or sites.split()
    lengths = [sum(whole("a length", word) for word in re.findall(r"[0-9]+", group)) for group in groups]
    if num_loci not in (len(lengths), len(re.findall(r"[0-9]+", sites))) or not all(lengths):
        raise InputError(f"the MIGRATE file has {num_loci} loci, but its second line gives other lengths")
    try:
        loci = _read(lines, num_populations, lengths, side_by_side=False)
    except InputError:
        if groups == sites.split():
            raise
        loci = _read(lines, num_populations, lengths, side_by_side=True)
    return [
        Rows(
            [sequence for _, sequence, _ in rows],
            [name for name, _, _ in rows],
            populations=[label for _, _, label in rows],
            sites_only=kind == "n" or "n" in group.lower(),
            locus=str(number),
        )
        for number, (rows, group) in enumerate(zip(loci, groups, strict=True), 1)
    ]


def _read(lines: list[str], num_populations: int, lengths: list[int], side_by_side: bool) -> _Loci:
    """With ``side_by_side``, one line holds all the loci of an individual."""
    loci: _Loci = [[] for _ in lengths]
    place = 0
    for number in range(1, num_populations + 1):
        if place >= len(lines):
            raise InputError(f"population {number} of {num_populations} is missing; the file may be cut off")
        sizes, label = _population(lines[place], 1 if side_by_side else len(lengths), number)
        place += 1
        for locus, size in enumerate(sizes):
            length = sum(lengths) if side_by_side else lengths[locus]
            check_rows(size, length)
            where = f"population {quoted(label)}, locus {locus + 1}"
            names, sequences, used = named_sequences(lines, size, length, where, place)
            place += used
            parts = enumerate(pairwise([0, *accumulate(lengths)])) if side_by_side else [(locus, (0, length))]
            for index, (start, end) in parts:
                loci[index] += [
                    (name, each[start:end], label) for name, each in zip(names, sequences, strict=True)
                ]
    if place < len(lines):
        raise InputError(f"more lines follow the last population, from {quoted(lines[place].strip(), 30)} on")
    return loci


def _population(line: str, num_loci: int, number: int) -> tuple[list[int], str]:
    """Its individuals at each locus, for which one number may stand, and its name."""
    words = line.split()
    count = num_loci if len(words) >= num_loci and all(map(str.isdecimal, words[:num_loci])) else 1
    sizes = [whole(f"the size of population {number}", word) for word in words[:count]]
    return sizes if count == num_loci else sizes * num_loci, " ".join(words[count:]) or str(number)
