"""What the sets and assumptions of a NEXUS file say: exclusions, populations and dates."""

import re
from collections.abc import Sequence

import numpy as np

from coalescent._util.arrays import Flags
from coalescent._util.wording import listed, quoted
from coalescent.alignments.dates import FIRST_YEAR, LAST_YEAR, written_dates
from coalescent.errors import InputError
from coalescent.io._shared import YEARS_IN
from coalescent.io.nexus.syntax import QUOTED, Block, commands, definition, key, members, subsets, unquoted

_Named = dict[str, Sequence[int]]
UNASSIGNED = "(no set)"


def _defined(blocks: list[Block], command: str, size: int, named: _Named) -> dict[str, list[int]]:
    """The sets that can be read, which are added to ``named``. One that cannot matters only if it is used."""
    sets = {}
    for text in commands(blocks, command):
        try:
            name, body, _ = definition(text)
            sets[name] = members(body, size, named)
        except InputError:
            continue
        named.setdefault(key(name), sets[name])
    return sets


def _run(blocks: list[Block], command: str) -> list[str]:
    """The uses of a command of PAUP or MrBayes. Other programs give the same words other meanings."""
    return commands([block for block in blocks if block.name in ("paup", "mrbayes")], command)


def excluded_columns(blocks: list[Block], size: int) -> Flags:
    """Those that ELIMINATE, a starred EXSET, or the EXCLUDE of PAUP and MrBayes rule out."""
    named: _Named = {}
    _defined(blocks, "charset", size, named)
    starred = [body for _, body, in_force in map(definition, commands(blocks, "exset")) if in_force]
    excluded = np.zeros(size, bool)
    for text in (*commands(blocks, "eliminate"), *starred[-1:], *_run(blocks, "exclude")):
        # PAUP's own sets, such as the uninformative sites, concern its trees and not the data.
        text = re.sub(r"(?i)\b(?:uninf|constant|gapped|missambig)\b", "", text.partition("/")[0])
        try:
            excluded[members(text, size, named)] = True
        except InputError as error:
            raise InputError(f"in the list of excluded characters, {error}") from None
    for text in _run(blocks, "include"):
        excluded[members(text.partition("/")[0], size, named)] = False
    return excluded


class Taxa:
    """The rows of the matrix, as the file's other commands refer to them."""

    def __init__(self, blocks: list[Block], names: list[str], order: list[str]) -> None:
        """Numbers count in ``order``, that of TAXLABELS, if it has the same names."""
        self.blocks, self.size = blocks, len(names)
        rows = {key(name): row for row, name in enumerate(names)}
        is_permuted = len(order) == len(rows) == len(names) and set(map(key, order)) == rows.keys()
        self.rows = [rows[key(name)] for name in order] if is_permuted else list(range(len(names)))
        self.named: _Named = {key(names[row]): [number] for number, row in enumerate(self.rows)}
        self.names = set(self.named)
        self.sets = _defined(blocks, "taxset", self.size, self.named)

    def members(self, text: str) -> list[int]:
        return [self.rows[number] for number in members(text, self.size, self.named)]

    def deleted(self) -> set[int]:
        return {row for text in _run(self.blocks, "delete") for row in self.members(text.partition("/")[0])}

    def populations(self) -> tuple[list[str] | None, tuple[str, ...]]:
        """The labels that a TAXPARTITION gives, or else TAXSETs that do not overlap; and a note."""
        sets = {name: [self.rows[number] for number in numbers] for name, numbers in self.sets.items()}
        if partitions := commands(self.blocks, "taxpartition"):
            sets = {
                unquoted(label): self.members(body) for label, body in subsets(definition(partitions[0])[1])
            }
        # A set that is made of others, such as all the taxa, is not a population.
        groups = {name: frozenset(rows) for name, rows in sets.items() if 0 < len(set(rows)) < self.size}
        unions = [
            name
            for name, rows in groups.items()
            if rows == frozenset().union(*(o for o in groups.values() if o < rows))
        ]
        groups = {name: rows for name, rows in groups.items() if name not in unions}
        if len(groups) < 2:
            return None, ()
        if sum(map(len, groups.values())) > len(frozenset().union(*groups.values())):
            return None, (
                f"The sets {listed(list(groups))} overlap, so they were not taken for populations.",
            )
        labels = {row: name for name, rows in groups.items() for row in rows}
        return [labels.get(row, UNASSIGNED) for row in range(self.size)], ()

    def dates(self) -> list[str] | None:
        """From BEAST's TIPCALIBRATION, or the CALIBRATE of MrBayes and BEAUti."""
        bounds: dict[int, tuple[float, float]] = {}
        for text in commands(self.blocks, "tipcalibration"):
            for label, body in subsets(text):
                time = _time(label.rpartition("=")[2])
                bounds |= dict.fromkeys(self.members(body), (time, time))
        for text in commands(self.blocks, "calibrate"):
            for name, kind, values in re.findall(rf"({QUOTED}|[^\s=,]+)\s*=\s*(\w+)\s*\(([^()]*)\)", text):
                if key(unquoted(name)) not in self.names:
                    continue
                if kind.lower() not in ("fixed", "uniform"):
                    # This is refused as a date only if the file's dates are wanted.
                    return [f"{kind}({values})"] * self.size
                times = list(map(_time, values.split(",")))
                bounds[self.rows[self.named[key(unquoted(name))][0]]] = min(times), max(times)
        if not bounds:
            return None
        scales = [
            block.settings().get("scale", "")
            for block in self.blocks
            if block.name in ("calibration", "assumptions")
        ]
        years = YEARS_IN.get("".join(scales).lower().removesuffix("s"), 1.0)
        if years == 1 and all(FIRST_YEAR <= time <= LAST_YEAR for pair in bounds.values() for time in pair):
            return written_dates([bounds.get(row) for row in range(self.size)], forwards=True)
        # These are ages, and a taxon without one is of the present.
        ages = [bounds.get(row, (0.0, 0.0)) for row in range(self.size)]
        return written_dates([(low * years, high * years) for low, high in ages], forwards=False)


def _time(word: str) -> float:
    if not re.fullmatch(r"-?[0-9]{1,12}(?:\.[0-9]*)?(?:[eE][+-]?[0-9])?", word.strip()):
        raise InputError(f"the calibration {quoted(word.strip())} is not a number")
    return float(word)
