"""Divides a VCF into loci, and judges which stretch of each was sequenced."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from coalescent._util.wording import counted, listed
from coalescent.alignments.alignment import MISSING, Region
from coalescent.alignments.coverage import sites_in
from coalescent.errors import InputError
from coalescent.io._shared import choose
from coalescent.io.parts import Part
from coalescent.io.vcf.records import Columns, Header, Kind

_NOT_AUTOSOMAL = re.compile(r"(?i:chr_?(?:mt?|[xyzw]|pt|c)|mt|pt|mito.*|chloro.*|plastid.*)|[MXYZW]")
_INSPECTED = 5000
_LENGTH = "values per site need --length or --bed (in Python, length= or bed=)"


def is_autosomal(contig: str) -> bool:
    """Whether its name is not that of a sex chromosome or an organelle."""
    return not _NOT_AUTOSOMAL.fullmatch(contig)


@dataclass(eq=False)
class Locus:
    """A contig or a part of one, with running totals of its columns."""

    contig: str
    region: Region | None
    contig_length: int | None
    is_interval: bool = False
    first: float = math.inf
    last: float = 0
    substitutions: int = 0
    # Of the first substitutions, how many were looked at, and how many of those no sample carries.
    inspected: int = 0
    uncarried: int = 0
    invariant_sites: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        if self.is_interval and self.region:
            return f"{self.contig}:{self.region[0]}-{self.region[1]}"
        return self.contig

    def count(self, columns: Columns) -> None:
        if not columns.positions.size:
            return
        self.first = min(self.first, int(columns.positions.min()))
        self.last = max(self.last, int((columns.positions + columns.widths).max()) - 1)
        substitutions = columns.kinds == Kind.SUBSTITUTION
        self.substitutions += int(substitutions.sum())
        if self.inspected < _INSPECTED:
            cells = columns.merged
            found = np.bitwise_or.reduce(cells * (cells < MISSING), axis=1)
            self.inspected = self.substitutions
            self.uncarried += int((substitutions & (found == columns.references)).sum())
        self.invariant_sites += int(columns.widths[columns.kinds == Kind.INVARIANT].sum())

    @property
    def lists_all_called(self) -> bool:
        """Whether it lists so many invariant sites that one without a record was not sequenced."""
        sites = self.invariant_sites
        return sites > 3 * self.substitutions and (2 * sites > self.last - self.first or sites >= 1000)

    @property
    def stated(self) -> Region | None:
        """The stretch that the header and the user's region give."""
        if self.is_interval and self.region:
            return self.region[0], min(self.region[1], self.contig_length or math.inf)
        if self.contig_length is None:
            return None
        first, last = self.region or (1, self.contig_length)
        return max(first, 1), min(last, self.contig_length)

    def sequenced(self) -> tuple[Region | None, str | None]:
        """The stretch whose variants the file holds or, if that is unknown, why the header will not do."""
        stated = self.stated
        if self.lists_all_called:
            return stated if stated and self.region else (self.first, self.last), None
        if stated is None or self.is_interval or self.first > self.last:
            return stated, None
        if self.last > stated[1]:
            return None, "the records go past it"
        if self.inspected >= 20 and 2 * self.uncarried > self.inspected:
            return None, "most records have an allele that no sample carries, as those of an array do"
        if self._is_crowded(sites_in(stated)):
            return None, f"the records lie only from {self.first:,} to {self.last:,}"
        return stated, None

    def _is_crowded(self, sites: int) -> bool:
        """Whether records spread over so many sites would hardly ever lie as close together as these."""
        share, records = (self.last - self.first + 1) / sites, self.substitutions
        if records < 2:
            return sites > 100_000
        chance = records * share ** (records - 1) - (records - 1) * share**records
        return share < 0.5 and (chance < 1e-6 or share < 1e-3)


class Splitter:
    """Hands each piece of the file to its loci."""

    def __init__(self, header: Header, part: Part) -> None:
        self.header, self.part = header, part
        self.seen: dict[str, None] = {}
        self.loci: dict[str, list[Locus]] = {}
        self.failed_records = self.failed_calls = self.passed_columns = 0
        for contig, intervals in (part.intervals or {}).items():
            if part.contig in (None, contig):
                length = header.contig_lengths.get(contig)
                self.loci[contig] = [Locus(contig, each, length, is_interval=True) for each in intervals]

    def split(self, pieces: Iterator[Columns]) -> Iterator[tuple[Locus, Columns]]:
        part = self.part
        for columns in pieces:
            contig = columns.contig
            self.seen[contig] = None
            if len(self.seen) > 1 and not (part.all_loci or part.contig or part.intervals):
                choose("contigs", list(self.seen), None)
            if part.contig not in (None, contig):
                continue
            self.failed_records += columns.failed_records
            self.failed_calls += columns.failed_calls
            self.passed_columns += int((columns.kinds != Kind.FAILED).sum())
            for locus in self._touched(columns):
                inside = columns.within(*locus.region) if locus.region else columns
                locus.count(inside)
                yield locus, inside

    def _touched(self, columns: Columns) -> list[Locus]:
        if self.part.intervals is None:
            return self.loci.setdefault(columns.contig, [self._whole(columns.contig)])
        if not columns.positions.size:
            return []
        first, last = columns.positions.min(), (columns.positions + columns.widths).max() - 1
        return self.loci.get(columns.contig, [])[self.part.overlapping(columns.contig, first, last)]

    def _whole(self, contig: str) -> Locus:
        return Locus(contig, self.part.region, self.header.contig_lengths.get(contig))

    def finish(self, has_length: bool) -> list[Locus]:
        """The loci to analyse. The first has the notes on the whole file."""
        if not self.seen:
            raise InputError("the VCF has no records")
        if self.part.contig:
            choose("contigs", list(self.seen), self.part.contig)
        if self.failed_records and not self.passed_columns:
            raise InputError("no record passed: each has a FILTER other than PASS or '.'")
        loci = [locus for contig in self.seen for locus in self.loci.get(contig, [])]
        if not loci:
            raise InputError(f"no interval is on a contig that has records ({listed(list(self.seen))})")
        if self.part.region and all(locus.first > locus.last for locus in loci):
            raise InputError("no record lies in the region")
        notes = self._filter_notes()
        if self.part.all_loci and not self.part.contig:
            loci += self._without_records(loci, notes)
            others = list(dict.fromkeys(locus.contig for locus in loci if not is_autosomal(locus.contig)))
            if others and (autosomes := [locus for locus in loci if is_autosomal(locus.contig)]):
                loci = autosomes
                notes.append(
                    f"Left out {listed(others)}, whose θ is not the autosomes'; read each with --contig."
                )
        for locus in loci:
            if not has_length and (doubt := locus.sequenced()[1]):
                locus.notes.append(
                    f"The header's length of {locus.contig} was not used, since {doubt}; {_LENGTH}."
                )
        loci[0].notes += notes
        return loci

    def _filter_notes(self) -> list[str]:
        failures = ((self.failed_records, "record", "FILTER"), (self.failed_calls, "call", "FT"))
        parts = [f"{counted(count, what)} that failed {test}" for count, what, test in failures if count]
        return [f"Left out {', and '.join(parts)}."] if parts else []

    def _without_records(self, loci: list[Locus], notes: list[str]) -> list[Locus]:
        """The loci of contigs without records, if they can be taken for invariant rather than unsequenced.

        Leaving out invariant loci would raise θ, but a header often names contigs that the file never
        covered.
        """
        empty = {contig: each for contig, each in self.loci.items() if contig not in self.seen}
        if self.part.intervals is None:
            empty = {
                name: [self._whole(name)] for name in self.header.contig_lengths if name not in self.seen
            }
        if not empty or len(self.seen) < 2 or any(locus.lists_all_called for locus in loci):
            return []

        def sites(group: list[Locus]) -> int:
            return sum(sites_in(locus.stated) for locus in group if locus.stated)

        density = sum(locus.substitutions for locus in loci) / max(sites(loci), 1)
        expected = {contig: density * sites(group) for contig, group in empty.items()}
        short = [contig for contig, mean in expected.items() if 0 < mean < 15 and is_autosomal(contig)]
        # No sample is invariant more often than one of two sequences, whose chance is 1 / (1 + mean).
        means = [expected[contig] for contig in short] + [density * sites(loci) / len(self.seen)] * len(
            self.seen
        )
        invariant = short if len(short) <= 2 * sum(1 / (1 + mean) for mean in means) else []
        if invariant:
            notes.append(f"Took {counted(len(invariant), 'contig')} without records to be invariant.")
        if len(invariant) < len(empty):
            notes.append(f"Left out {counted(len(empty) - len(invariant), 'contig')} without records.")
        return [locus for contig in invariant for locus in empty[contig]]
