"""A sample of sequences from one locus, with the choices that turn it into a gene tree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NoReturn, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Alleles, Integers, Positions, freeze, totals
from coalescent._util.wording import counted
from coalescent.alignments.alignment import (
    BASES,
    GAP,
    LETTERS,
    MISSING,
    Alignment,
    Rows,
    align,
    allele_indices,
)
from coalescent.alignments.coverage import Coverage, coverage
from coalescent.alignments.dates import Dates, apparent_dates
from coalescent.alignments.patterns import Patterns
from coalescent.alignments.ploidy import as_sequences, lack_of_phase
from coalescent.alignments.selection import (
    Saving,
    Selection,
    best_saving,
    no_column_left,
    rows_named,
    select,
)
from coalescent.alignments.sites import Sites, distinct_rows
from coalescent.alignments.tallies import Tally, allele_counts, tally_of
from coalescent.errors import InputError
from coalescent.gene_trees.conflicts import treat, with_ancestor
from coalescent.gene_trees.gene_tree import GeneTree, fits_one_tree
from coalescent.gene_trees.summary import Summary
from coalescent.gene_trees.treatment import Treatment
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.dating import dates_of
from coalescent.samples.options import Options, Settings


class Sample:
    """Aligned sequences from one locus. Immutable; equal rows are merged into haplotypes.

    Parameters
    ----------
    sequences
        Rows of 0 and 1, or aligned strings of nucleotides or of 0 and 1. Under infinite sites, a column is
        dropped if any string has a gap or an ambiguity code there; ``patterns`` keeps it.
    counts
        How many sequences each row stands for; by default one.
    names, positions
        Labels for the rows, and whole-number positions for the columns; by default both count from 1.
        An array of floats from 0 to 1 gives positions as fractions of the locus.
    populations
        A population label for each row.
    root
        ``"unknown"`` (the default for nucleotides), ``"zeros"`` (the default for 0/1 data), ``"consensus"``,
        or the name of an outgroup row, which is then left out of the sample.
    conflicts
        For sites that break the infinite-sites model. ``"auto"`` splits them into their parsimony changes if
        its guards allow, ``"split"`` and ``"drop"`` force those treatments, and ``"error"`` refuses any.
    inheritance
        ``"autosomal"``, ``"x"``, ``"mitochondrial"``, ``"y"`` or ``"haploid"``. A mitochondrial or Y locus
        cannot recombine.
    recombining
        False declares that the locus cannot recombine, and skips the guard against recombination.
    mask
        Positions to leave out.
    population
        Keeps only the rows with this label.
    max_missing
        First leaves out the rows in which more than this share of the columns is missing.
    length
        That of the locus, where the columns are only its variable sites.
    ploidy
        2 reads each row as two sequences, and codes such as R and Y as heterozygotes; 1 reads those as
        doubtful bases. By default their pattern tells which, and a pattern that does not is refused.
    dates
        The sampling date of each name, ``"names"`` for the dates that end the names, or ``"none"``. By
        default, those that the file states.
    pool, random_sample
        The user's word that populations which differ are to be analysed as one, and that the sequences are a
        random sample even if no two are equal.

    Attributes
    ----------
    root, conflicts, inheritance, recombining, mask, pool, random_sample
        The options in force.
    ploidy
        2 if each individual gave two rows.
    dates
        When each row in ``names`` was sampled. None if there are no dates, or all are the same.
    source
        The name of the file, and of the locus in it if there are several. None for a sample made from arrays.
    """

    root: str
    conflicts: str
    inheritance: str | None
    recombining: bool
    mask: tuple[int, ...]
    pool: bool
    random_sample: bool
    ploidy: int
    dates: Dates | None
    source: str | None
    _options: Options
    _given: Alignment
    _alignment: Alignment
    _selection: Selection

    def __init__(
        self,
        sequences: Sequence[str] | ArrayLike,
        counts: ArrayLike | None = None,
        *,
        names: Sequence[str] | None = None,
        positions: ArrayLike | None = None,
        populations: Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._prepare(align(Rows(sequences, names, counts, positions, populations)), None, options)

    @classmethod
    def _from_alignment(cls, alignment: Alignment, source: str | None, options: Options) -> Self:
        sample = cls.__new__(cls)
        sample._prepare(alignment, source, options)
        return sample

    def _prepare(self, alignment: Alignment, source: str | None, options: Options) -> None:
        settings = Settings.of(options, alignment)
        root, mask = settings.root, settings.mask
        outgroup = next(iter(rows_named(alignment.names, root)), None)
        sequences, ploidy = as_sequences(alignment, settings.declared, mask, outgroup)
        selection = select(
            sequences, root, mask, options.get("population"), options.get("max_missing"), settings.length
        )
        vars(self).update(
            root=root,
            conflicts=settings.conflicts,
            inheritance=settings.declared.inheritance,
            recombining=settings.declared.recombining,
            mask=mask,
            pool=settings.pool,
            random_sample=settings.random_sample,
            source=source,
            _options=options | {"mask": mask, "length": settings.length},
            ploidy=ploidy,
            dates=dates_of(alignment, selection.rows // ploidy, options.get("dates")),
            _given=alignment,
            _alignment=sequences,
            _selection=selection,
        )

    @cached_property
    def dates_in_names(self) -> Dates | None:
        """The dates that the names seem to end in, unless the file or the user has spoken of dates."""
        if self._options.get("dates") is not None or self._given.dates is not None:
            return None
        return apparent_dates([self._given.names[row] for row in self.individuals])

    @property
    def individuals(self) -> Integers:
        """A number for each row in ``names``, which the two rows of a diploid share."""
        return self._selection.rows // self.ploidy

    @cached_property
    def _lack_of_phase(self) -> str | None:
        return lack_of_phase(self._alignment, self._selection)

    @property
    def phased(self) -> bool:
        """Whether each row is a haplotype. If not, whatever needs haplotypes raises ``InputError``."""
        return self._lack_of_phase is None

    def check_phased(self) -> None:
        """Raises an error that names a sample and a position, unless the haplotypes are known."""
        if not self.phased:
            self._refuse(
                f"{self._lack_of_phase} leaves the haplotypes unknown, and this analysis needs them; phase "
                "the calls, or use mle or skyline, which need no phase with --method spectrum (in Python, "
                "method=)"
            )

    def with_any_phase(self) -> Self:
        """The sample with its alleles dealt out in the order written, for statistics that ignore phase."""
        sample = copy(self)
        vars(sample).pop("summary", None)
        vars(sample).update(_lack_of_phase=None)
        return sample

    def _refuse(self, message: str) -> NoReturn:
        raise InputError(f"{self.source}: {message}" if self.source else message)

    @cached_property
    def tally(self) -> Tally:
        """The view for the frequency spectrum, in which each site has its own number of called sequences."""
        length, name = self._options["length"], self.source or ""
        return tally_of(self._alignment, self._selection, length, name, self.root, self.reading_notes)

    @cached_property
    def allele_counts(self) -> Integers:
        """The sequences with each allele of ``alphabet`` (rows) at each of ``positions`` (columns)."""
        self._check_columns()
        counts = allele_counts(self._alignment, self._selection, self._selection.variable)
        freeze(counts)
        return counts

    @cached_property
    def patterns(self) -> Patterns:
        """The view for finite-sites models, which keeps gaps and ambiguity codes."""
        return Patterns.of(self._alignment, self._selection, self._options["length"], self.phased)

    @cached_property
    def _complete(self) -> tuple[Sites, Integers]:
        """The view for the infinite-sites model, and the haplotype of each row in it."""
        alignment, selection = self._alignment, self._selection
        self.check_phased()
        self._check_columns()
        cells = allele_indices(alignment.cells.compress(selection.variable, axis=1)[selection.rows])
        alleles, row_haplotypes = distinct_rows(cells, sort=False)
        counts = totals(row_haplotypes, self.row_counts, len(alleles))
        freeze(row_haplotypes)
        return Sites(alleles, counts, alignment.positions[selection.variable], self.alphabet), row_haplotypes

    @property
    def has_complete_columns(self) -> bool:
        """Whether missing values leave the infinite-sites model any column. If not, its view raises."""
        return bool(self._selection.kept.any() or not self._selection.dropped.any())

    def _check_columns(self) -> None:
        if not self.has_complete_columns:
            self._refuse(no_column_left(self._alignment, self._selection))

    @property
    def _sites(self) -> Sites:
        return self._complete[0]

    @property
    def row_haplotypes(self) -> Integers:
        """The haplotype of each row in ``names``."""
        return self._complete[1]

    @cached_property
    def coverage(self) -> Coverage:
        """The sites that the infinite-sites model analyses, and their share of the locus."""
        self._check_columns()
        return coverage(self._alignment, self._selection, self._selection.kept, self._options["length"])

    @property
    def length(self) -> int | None:
        """The sites that θ refers to: the locus less those left out. None where the data do not tell it."""
        return self.coverage.sites

    @property
    def analysed_share(self) -> float:
        """What a mutation rate per locus must be multiplied by, to refer to the sites that are kept."""
        return self.coverage.share

    @property
    def loses_variable_columns(self) -> bool:
        """Whether the infinite-sites model drops a variable column for a missing value."""
        return bool((self._selection.dropped & self._selection.varies).any())

    @property
    def has_counts(self) -> bool:
        """Whether the file or ``counts`` stated how many sequences each row stands for."""
        return self._alignment.has_counts

    def with_options(self, **changes: Unpack[Options]) -> Self:
        """The same data with other options."""
        return self._from_alignment(self._given, self.source, self._options | changes)

    @cached_property
    def whole(self) -> Self:
        """The sample of every population, from which this one was chosen; or else this one."""
        return self if self._options.get("population") is None else self.with_options(population=None)

    def by_population(self) -> dict[str, Self]:
        """The sample from each population that has two sequences or more."""
        return {
            label: self.with_options(population=label) for label, n in self.population_sizes.items() if n > 1
        }

    @property
    def population_sizes(self) -> dict[str, int]:
        sizes: Counter[str] = Counter()
        for label, count in zip(self.populations or (), self.row_counts.tolist(), strict=False):
            sizes[label] += count
        return dict(sizes)

    @property
    def groups(self) -> Mapping[str, str] | None:
        """The group of each population, if the data nest them."""
        return self._alignment.groups

    @property
    def saving(self) -> Saving | None:
        """The ``max_missing`` that would keep the most data, where a few gappy sequences cost
        many columns.
        """
        return best_saving(self._alignment, self._selection)

    def aligned_rows(self) -> tuple[list[str], str | None]:
        """Each row in ``names`` and the outgroup's if any, as read, with ``?`` in the masked columns."""
        self.check_phased()
        letters, chosen = LETTERS if self.alphabet == BASES else "!01", self._selection
        symbols = np.frombuffer(f"{letters[:MISSING]:?<{GAP}}-".encode(), np.uint8)
        cells = np.where(chosen.masked, MISSING, self._alignment.cells)
        rows = [symbols[row].tobytes().decode() or "0" for row in cells]
        return [rows[row] for row in chosen.rows], None if chosen.outgroup is None else rows[chosen.outgroup]

    @property
    def n(self) -> int:
        """The number of sequences."""
        return int(self.row_counts.sum())

    @property
    def num_sites(self) -> int:
        """The number of kept columns that vary in the sample."""
        return len(self.positions)

    @property
    def alphabet(self) -> str:
        """``"ACGT"`` or ``"01"``."""
        return self._alignment.alphabet

    @property
    def haplotypes(self) -> Alleles:
        """The distinct rows, as first met, at the variable sites. A cell is an index into ``alphabet``."""
        return self._sites.alleles

    @property
    def counts(self) -> Integers:
        """The number of sequences with each haplotype."""
        return self._sites.counts

    @cached_property
    def positions(self) -> Positions:
        """The position of each variable site in the data as given."""
        self._check_columns()
        positions: Positions = self._alignment.positions[self._selection.variable]
        freeze(positions)
        return positions

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the sampled rows: all but the outgroup and those with count 0."""
        return tuple(self._alignment.names[row] for row in self._selection.rows)

    @property
    def sequence_names(self) -> tuple[str, ...]:
        """A name for each sequence: a row that stands for several gives ``name_1``, ``name_2`` and so on."""
        rows = zip(self.names, self.row_counts.tolist(), strict=True)
        return tuple(
            f"{name}_{copy + 1}" if count > 1 else name for name, count in rows for copy in range(count)
        )

    @property
    def row_counts(self) -> Integers:
        """The sequences that each row in ``names`` stands for."""
        return self._alignment.counts[self._selection.rows]

    @cached_property
    def populations(self) -> tuple[str, ...] | None:
        """The population of each row in ``names``, if the data have labels."""
        labels = self._alignment.populations
        return None if labels is None else tuple(labels[row] for row in self._selection.rows)

    @property
    def reading_notes(self) -> tuple[str, ...]:
        """The notes that hold for every model, and so for ``patterns``."""
        notes = self._alignment.notes + self._selection.notes
        if self.dates_in_names:
            notes += (
                f"The names seem to end in dates, from {self.dates_in_names.span}, which were not used. Use "
                "them with --dates names, or silence this with --dates none (in Python, dates=).",
            )
        may_be_a_list = not (self.has_counts or self.random_sample or self.ploidy == 2)
        if may_be_a_list and self.has_complete_columns and self.n == len(self.counts):
            notes += (
                "No two sequences are equal. If these are distinct haplotypes without their counts, θ "
                "will be too high: give --counts, or else --random-sample (in Python, counts= or "
                "random_sample=True).",
            )
        return notes

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about how the data were read, and made to fit infinite sites."""
        notes = self.reading_notes + self._selection.dropping_notes
        if not self.has_complete_columns:
            return notes
        if self.root == "zeros":
            ones = self._alignment.cells[self._selection.rows[0]] == 2
            if fixed := int((ones & self._selection.kept & ~self._selection.variable).sum()):
                notes += (f"Left out {counted(fixed, 'column')} where every sequence has 1.",)
        return notes

    @cached_property
    def summary(self) -> Summary:
        """The figures that ``coalescent check`` prints."""
        if self.phased:
            return Summary.of(self._sites, self._selection)
        return Summary.of(self.with_any_phase()._sites, self._selection, phased=False)

    def alleles(self) -> AlleleCounts:
        """The counts of the distinct sequences, for the infinite-alleles model."""
        return AlleleCounts(self.counts.tolist(), length=self.length, notes=self.notes)

    def fits_infinite_sites(self, test: str = "gusfield") -> bool:
        """Whether one mutation at each site explains the sample and its root, if that is given.

        ``test`` is ``"gusfield"`` or ``"four-gamete"``. They always agree, and the first is faster.
        """
        return fits_one_tree(with_ancestor(self._sites, self.ancestor), test)

    @property
    def gene_tree(self) -> GeneTree:
        """The tree of the mutations that are seen. Its first use treats any conflicts, and may
        raise ``ConflictError``.
        """
        return self._treated[0]

    @property
    def treatment(self) -> Treatment:
        """What was done to the data to get ``gene_tree``."""
        return self._treated[1]

    @cached_property
    def _treated(self) -> tuple[GeneTree, Treatment]:
        tree, done = treat(
            self._sites, self.ancestor, self.row_haplotypes, self.conflicts, self.recombining, self.length
        )
        masked = self._alignment.positions[self._selection.masked]
        return tree, replace(done, masked_sites=tuple(sorted(masked.tolist())))

    @property
    def ancestor(self) -> Alleles | None:
        """The root's alleles at the variable sites, if it is given."""
        if self._selection.outgroup is not None:
            return allele_indices(self._alignment.cells[self._selection.outgroup, self._selection.variable])
        if self.root == "consensus":
            return np.asarray(self.allele_counts.argmax(axis=0), np.uint8)
        return np.zeros(self.num_sites, np.uint8) if self.root == "zeros" else None

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Sample cannot be changed; with_options() makes a new one")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __repr__(self) -> str:
        if not (self.has_complete_columns and self.phased):
            return f"Sample(n={self.n}, root={self.root!r})"
        return (
            f"Sample(n={self.n}, haplotypes={len(self.counts)}, sites={self.num_sites}, root={self.root!r})"
        )
