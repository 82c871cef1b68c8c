"""The data as the spectrum sees them: mutations by class, in stretches that are nearly independent."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby
from operator import add
from typing import Self

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.wording import listed
from coalescent.alignments.tallies import Tally
from coalescent.engines.spectrum.expected import without_one
from coalescent.engines.spectrum.linkage import Markers, Neighbourhood, freedom, neighbours, odds_of_freedom
from coalescent.errors import InputError
from coalescent.samples.data import Data, merged_notes, sequences_of
from coalescent.samples.loci import Loci, Scaling, shared_rate_note
from coalescent.samples.sample import Sample

Source = Data | Loci | Iterable[Tally]

# The fewest carriers in each class. Beyond 100, neighbours differ so little that they count as one.
EDGES = np.concatenate([np.arange(1, 100), np.round(100 * 1.15 ** np.arange(70))]).astype(np.int64)
# A stretch of a contig has at least this many mutations, so that it shares little with its neighbours.
STRETCH_MUTATIONS = 1000
MAX_STRETCHES_OF_CONTIG, MAX_STRETCHES = 64, 512
MAX_NOTES = 20
# With less freedom than this between the sites of a whole file, its blocks share their genealogies.
# It takes so many sites to tell.
FREE_BLOCKS, TELLING_MARKERS = 0.75, 20


def class_of(carriers: Integers) -> Integers:
    return EDGES.searchsorted(carriers, "right") - 1


@dataclass(frozen=True, eq=False)
class Counts:
    """The mutations of all loci.

    Attributes
    ----------
    mutations
        A row for each stretch and a column for each class. A stretch is a locus, a part of a long contig, or
        several loci that are neighbours or among very many.
    called, exposure
        The numbers of sequences called at a site; and a row for each stretch, with its mutation rate at the
        sites that have each of those numbers, relative to the rate to which θ refers.
    entries
        All mutations, by the sequences called and the carriers.
    pieces
        The number of equal, independent pieces that the loci or stretches are worth, without recombination.
    odds_of_freedom
        The measure of recombination within a locus, or None if the data came without genotypes.
    apart
        The last two figures again, with neighbouring intervals taken for independent loci. Linkage between
        them can only make the data worth less than that.
    hidden_share
        The mutations that a second one at the same site hides, for each that is seen.
    misread_share
        The share of mutations at which the outgroup has the derived allele.
    sequences, loci, length, analysed_share, notes
        The sequences at all loci together; the loci; the sites to which θ refers, and their share of a locus.
    """

    mutations: Floats
    called: Integers
    exposure: Floats
    polarised: bool
    entries: Counter[tuple[int, int]]
    pieces: float
    odds_of_freedom: float | None
    apart: tuple[float, float] | None
    hidden_share: float
    misread_share: float
    sequences: int
    loci: int
    length: int | None
    analysed_share: float
    notes: tuple[str, ...]

    @property
    def n(self) -> int:
        """The most sequences that are called at a site."""
        return int(self.called[-1])

    @property
    def total(self) -> int:
        return round(float(self.mutations.sum()))

    def projected(self, n: int) -> Floats:
        """The mean spectrum, from 0 carriers to n, of n sequences drawn at each site that has as many."""
        by_called = {called: np.zeros(called + 1) for called in self.called.tolist()}
        for (called, carriers), mutations in self.entries.items():
            by_called[called][carriers] += mutations
        spectrum = by_called[self.n]
        for called in range(self.n - 1, n - 1, -1):
            spectrum = without_one(spectrum) + by_called.get(called, 0.0)
        return spectrum

    @property
    def best_projection(self) -> int:
        """The sample size that keeps the most variable sites, which is n if no call is missing."""
        watterson = np.cumsum(1 / np.arange(1, self.n))[self.called - 2]
        return int(self.called[np.argmax(watterson * self.exposure.sum(axis=0)[::-1].cumsum()[::-1])])


def count(data: Source, *, clonal: bool = False) -> Counts:
    """Streamed tallies are read once, in memory that does not grow with their number.

    The conflicts of ``clonal`` loci are repeated mutations, and do not count as recombination.
    """
    if not isinstance(data, Data | Loci):
        return _count_stream(data)
    samples, counter = sequences_of(data), _Counter()
    tallies = [sample.tally for sample in samples]
    rates, length, notes = Scaling((1.0,), tallies[0].length, tallies[0].notes)
    if isinstance(data, Loci):
        rates, length, notes = data.scaled(tallies)
        notes = merged_notes(data, [tally.notes for tally in tallies]) + notes
    groups, stretches = neighbours(samples), map(counter.stretch, tallies, rates)
    for group in groups:
        counter.add([reduce(add, (next(stretches) for _ in group))])
    # Rates that do not come from lengths already allow for the sites left out.
    share = 1.0 if isinstance(data, Loci) and length is None else tallies[0].analysed_share
    counts = counter.counts(1.0, length, share, notes)
    misread = _third_bases(samples) * counter.hidden_per_third_base / max(counts.total, 1)
    odds, apart = 0.0 if clonal else odds_of_freedom(groups), None
    if odds and len(groups) < len(samples):
        apart = (
            sum(rates) ** 2 / sum(rate**2 for rate in rates),
            odds_of_freedom([[each] for each in samples]),
        )
    return replace(counts, odds_of_freedom=odds, apart=apart, misread_share=min(misread, 0.5))


@dataclass(frozen=True)
class _Stretch:
    derived: Floats
    minor: Floats
    exposure: Floats

    def __add__(self, other: Self) -> "_Stretch":
        exposure = _padded([self.exposure, other.exposure]).sum(axis=0)
        return _Stretch(self.derived + other.derived, self.minor + other.minor, exposure)


class _Counter:
    """Adds up tallies as they come."""

    def __init__(self) -> None:
        self.stretches: list[_Stretch] = []
        self.entries: Counter[tuple[int, int]] = Counter()
        self.polarised = True
        self.loci = self.sequences = self.transitions = self.transversions = self.multiallelic_sites = 0
        self._squared_rates, self._merged, self._in_last = 0.0, 1, 0

    def stretch(self, tally: Tally, rate: float, begins_locus: bool = True) -> _Stretch:
        self.loci += begins_locus
        self.sequences += begins_locus * tally.n
        called, carriers, mutations = tally.called, tally.carriers, tally.mutations
        keys = zip(called.tolist(), carriers.tolist(), strict=True)
        self.entries.update(dict(zip(keys, mutations.tolist(), strict=True)))
        self.polarised &= tally.polarised
        self.transitions += tally.transitions
        self.transversions += tally.transversions
        self.multiallelic_sites += tally.multiallelic_sites
        derived, minor = (
            np.bincount(class_of(each), mutations, len(EDGES)).astype(float)
            for each in (carriers, np.minimum(carriers, called - carriers))
        )
        return _Stretch(derived, minor, rate * tally.called_shares)

    def add(self, stretches: Sequence[_Stretch]) -> None:
        for stretch in stretches:
            self._squared_rates += float(stretch.exposure[2:].sum()) ** 2
            if self._in_last:
                self.stretches[-1] += stretch
            else:
                self.stretches.append(stretch)
            self._in_last = (self._in_last + 1) % self._merged
            if len(self.stretches) == MAX_STRETCHES and not self._in_last:
                self.stretches, self._merged = _in_pairs(self.stretches), 2 * self._merged

    @property
    def hidden_per_third_base(self) -> float:
        """The odds that a second mutation at a site repeats or undoes the first, rather than add a base."""
        transitions = min((self.transitions + 3) / (self.transitions + self.transversions + 5), 0.95)
        same = transitions**2 + (1 - transitions) ** 2 / 2
        return same / (1 - same)

    @property
    def hidden_share(self) -> float:
        """Two mutations of a site show a third allele if they differ and fell on different branches.

        Otherwise one is hidden, or both if the second undoes the first on the same branch.
        """
        total = self.entries.total()
        pairwise = sum(each * k * (n - k) / math.comb(n, 2) for (n, k), each in self.entries.items())
        if not pairwise:
            return 0.0
        # In simulated genealogies of 4 to 100 sequences, this is about the chance of the same branch.
        together, odds = min(2.7 / ((total / pairwise) ** 2 + 1.6), 0.6), self.hidden_per_third_base
        return self.multiallelic_sites / total * (odds + together * (1 + odds)) / (1 - together)

    def counts(self, rate: float, length: int | None, share: float, notes: tuple[str, ...]) -> Counts:
        """θ is to refer to a locus of this ``rate``."""
        exposure = _padded([stretch.exposure for stretch in self.stretches])
        exposure[:, :2] = 0
        # Sites that are listed though the stated length leaves no room for them have a class, too.
        called = np.union1d(np.flatnonzero(exposure.any(axis=0)), [size for size, _ in self.entries])
        if not exposure.any():
            raise InputError("no site has two sequences called, so there is no frequency spectrum")
        called, is_used = called.astype(np.int64), exposure.any(axis=1)
        classes = class_of(called[-1] - 1 if self.polarised else called[-1] // 2) + 1
        mutations = np.array([each.derived if self.polarised else each.minor for each in self.stretches])
        return Counts(
            mutations=mutations[is_used, :classes],
            called=called,
            exposure=exposure[is_used][:, called] / rate,
            polarised=self.polarised,
            entries=self.entries,
            pieces=max(float(exposure.sum()) ** 2 / self._squared_rates, 1.0),
            odds_of_freedom=None,
            apart=None,
            hidden_share=self.hidden_share,
            misread_share=0.0,
            sequences=self.sequences,
            loci=self.loci,
            length=length,
            analysed_share=share,
            notes=notes,
        )


def _count_stream(tallies: Iterable[Tally]) -> Counts:
    counter, notes, neighbourhood = _Counter(), dict[str, list[str]](), Neighbourhood()
    first: Tally | None = None
    length, locus, freedoms = 0, None, list[float]()

    def stretches(blocks: Iterable[Tally]) -> Iterator[_Stretch]:
        nonlocal first, length, locus
        for block in blocks:
            first = first or block
            if (block.length is None) != (first.length is None):
                raise InputError(
                    f"only one of {first.locus} and {block.locus} has a stated length, so their mutation "
                    "rates cannot be compared; state the length of every contig in the file's header"
                )
            for note in block.notes:
                if note in notes or len(notes) < MAX_NOTES:
                    where = notes.setdefault(note, [])
                    if len(where) < 2 and block.locus not in where:
                        where.append(block.locus)
            if block.sketch is not None:
                markers = Markers.among(block.sketch, np.ones(len(block.sketch) // 2, np.int64), 2)
                freedoms.extend([freedom([markers])] if len(markers.columns) >= TELLING_MARKERS else [])
            yield counter.stretch(block, 1.0 if block.length is None else block.length, block.locus != locus)
            locus = block.locus
            if counter.loci == 1:
                length += block.length or 0

    for _, blocks in groupby(tallies, lambda block: neighbourhood(block) if block.place else block.locus):
        parts = _gathered(stretches(blocks))
        if first and first.length is None:
            # Without lengths, each contig has a rate of 1, and its blocks span equal distances.
            whole = sum(part.exposure.sum() for part in parts)
            parts = [replace(part, exposure=part.exposure / whole) for part in parts]
        counter.add(parts)
    if first is None:
        raise InputError("there are no loci to analyse")
    if first.length is not None and not length:
        raise InputError(f"θ refers to the first locus, but no site of {first.locus} is left")
    # A note that several loci share is about the file.
    told = tuple(
        f"{listed(where)}: {note}" if len(where) == 1 and counter.loci > 1 else note
        for note, where in notes.items()
    )
    if counter.loci > 1:
        told += (shared_rate_note(by_length=bool(length)),)
    counts = counter.counts(length or 1.0, length or None, first.analysed_share, told)
    return _as_linked(counts, max(freedoms)) if freedoms and max(freedoms) < FREE_BLOCKS else counts


def _as_linked(counts: Counts, share: float) -> Counts:
    """Blocks that share genealogies agree with each other however far those stray, so they become one.

    Sites that are spread over k independent genealogies have a `freedom` of 1 − 1/k.
    """
    note = "Sites are linked across the whole file, as in a clonal genome, so the intervals are wide."
    return replace(
        counts,
        mutations=counts.mutations.sum(axis=0, keepdims=True),
        exposure=counts.exposure.sum(axis=0, keepdims=True),
        pieces=min(1 / (1 - share), counts.pieces),
        notes=(note, *counts.notes),
    )


def _gathered(blocks: Iterable[_Stretch]) -> list[_Stretch]:
    """The blocks of one contig, joined with their neighbours into few and long stretches."""
    parts: list[_Stretch] = []
    least = STRETCH_MUTATIONS
    for block in blocks:
        if parts and parts[-1].minor.sum() < least:
            parts[-1] += block
            continue
        if len(parts) == MAX_STRETCHES_OF_CONTIG:
            parts = _in_pairs(parts)
            least = round(min(part.minor.sum() for part in parts))
        parts.append(block)
    if len(parts) > 1 and parts[-1].minor.sum() < least:
        parts[-2:] = [parts[-2] + parts[-1]]
    return parts


def _in_pairs(stretches: list[_Stretch]) -> list[_Stretch]:
    return list(map(add, stretches[::2], stretches[1::2]))


def _padded(rows: Sequence[Floats]) -> Floats:
    matrix = np.zeros((len(rows), max(map(len, rows))))
    for place, row in zip(matrix, rows, strict=True):
        place[: len(row)] = row
    return matrix


def _third_bases(samples: Sequence[Sample]) -> int:
    """The variable sites at which the outgroup has a base that the sample lacks."""
    total = 0
    for sample in samples:
        if sample.root not in ("unknown", "zeros", "consensus") and sample.patterns.outgroup is not None:
            cells, outgroup = sample.patterns.cells, sample.patterns.outgroup
            seen = np.bitwise_or.reduce(np.where(np.bitwise_count(cells) == 1, cells, 0), axis=0)
            total += int(((np.bitwise_count(seen) > 1) & (seen & outgroup == 0)).sum())
    return total
