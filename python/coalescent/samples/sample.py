"""A sample of sequences from one locus, with the choices that turn it into a gene tree."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NoReturn, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Alleles, Integers, Positions, freeze, totals
from coalescent._util.checks import whole_number
from coalescent._util.wording import counted
from coalescent.alignments.alignment import MAX_POSITION, Alignment, Rows, align, allele_indices
from coalescent.alignments.coverage import Coverage, coverage
from coalescent.alignments.patterns import Patterns
from coalescent.alignments.selection import Saving, Selection, best_saving, check_mask, no_column_left, select
from coalescent.alignments.sites import Sites, distinct_rows
from coalescent.errors import InputError
from coalescent.gene_trees.conflicts import CHOICES, treat, with_ancestor
from coalescent.gene_trees.gene_tree import GeneTree, fits_one_tree
from coalescent.gene_trees.summary import Summary
from coalescent.gene_trees.treatment import Treatment
from coalescent.models.inheritance import INHERITANCE, UNIPARENTAL
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.options import Options, check_names, one_of, switch
from coalescent.samples.structure import Structure, measure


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
    pool, random_sample
        The user's word that populations which differ are to be analysed as one, and that the sequences are a
        random sample even if no two are equal.

    Attributes
    ----------
    root, conflicts, inheritance, recombining, mask, pool, random_sample
        The options in force.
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
    source: str | None
    _options: Options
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
        check_names(options, Options.__optional_keys__)
        root = alignment.root if options.get("root") is None else options["root"]
        if not isinstance(root, str):
            raise InputError(
                f"the root must be unknown, zeros, consensus or an outgroup's name, not {root!r}"
            )
        if (inheritance := options.get("inheritance")) is not None:
            one_of("inheritance", inheritance, INHERITANCE)
        recombining = switch("recombining", options.get("recombining", True))
        mask = check_mask(options.get("mask"))
        if (length := options.get("length")) is not None:
            length = whole_number("the length", length, max(1, len(alignment.positions)), MAX_POSITION)
        vars(self).update(
            root=root,
            conflicts=one_of("conflicts", options.get("conflicts", "auto"), CHOICES),
            inheritance=inheritance,
            recombining=recombining and inheritance not in UNIPARENTAL,
            mask=mask,
            pool=switch("pool", options.get("pool", False)),
            random_sample=switch("random_sample", options.get("random_sample", False)),
            source=source,
            _options=options | {"mask": mask, "length": length},
            _alignment=alignment,
            _selection=select(alignment, root, mask, options.get("population"), options.get("max_missing")),
        )

    @cached_property
    def patterns(self) -> Patterns:
        """The view for finite-sites models, which keeps gaps and ambiguity codes."""
        return Patterns.of(self._alignment, self._selection, self._options["length"])

    @cached_property
    def _complete(self) -> tuple[Sites, Integers]:
        """The view for the infinite-sites model, and the haplotype of each row in it."""
        alignment, selection = self._alignment, self._selection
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
            message = no_column_left(self._alignment, self._selection)
            raise InputError(f"{self.source}: {message}" if self.source else message)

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
        return self._from_alignment(self._alignment, self.source, self._options | changes)

    def _with_tree(self, tree: GeneTree) -> Self:
        """A copy that is analysed through another tree."""
        sample = copy(self)
        vars(sample).update(_treated=(tree, self.treatment))
        return sample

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

    @cached_property
    def structure(self) -> Structure | None:
        """The test of whether its populations differ, where it has several and they can be compared."""
        if len(set(self.populations or ())) < 2:
            return None
        return measure(self.haplotypes, self.row_haplotypes, self.row_counts, self.populations or ())

    @property
    def saving(self) -> Saving | None:
        """The ``max_missing`` that would keep the most data, where a few gappy sequences cost
        many columns.
        """
        return best_saving(self._alignment, self._selection)

    def aligned_rows(self) -> tuple[list[str], str | None]:
        """Each row in ``names`` and the outgroup's if any, with ``?`` in every column that was left out."""
        symbols, chosen = np.frombuffer(self.alphabet.ljust(5, "?").encode(), np.uint8), self._selection
        self._check_columns()
        cells = np.where(chosen.kept, allele_indices(self._alignment.cells).clip(max=4), 4)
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

    @property
    def positions(self) -> Positions:
        """The position of each variable site in the data as given."""
        return self._sites.positions

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the sampled rows: all but the outgroup and those with count 0."""
        return tuple(self._alignment.names[row] for row in self._selection.rows)

    @property
    def sequence_names(self) -> tuple[str, ...]:
        """A name for each sequence: a row that stands for several gives ``name_1``, ``name_2`` and so on."""
        rows = zip(self.names, self.row_counts.tolist(), strict=True)
        return tuple(name + f"_{copy + 1}" * (count > 1) for name, count in rows for copy in range(count))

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
        return self._alignment.notes + self._selection.notes

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about how the data were read, and made to fit infinite sites."""
        notes = self.reading_notes + self._selection.dropping_notes
        if not self.has_complete_columns:
            return notes
        if self.structure:
            notes += self.structure.notes
        if self.n == len(self.counts):
            notes += (
                "No two sequences are equal. If these are distinct haplotypes without their counts, they are "
                "not a random sample, and θ will be too high.",
            )
        if self.root == "zeros":
            ones = self._alignment.cells[self._selection.rows[0]] == 2
            if fixed := int((ones & self._selection.kept & ~self._selection.variable).sum()):
                notes += (f"Left out {counted(fixed, 'column')} where every sequence has 1.",)
        return notes

    @cached_property
    def summary(self) -> Summary:
        """The figures that ``coalescent check`` prints."""
        return Summary.of(self._sites, self._selection)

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
            return np.asarray(self._sites.allele_counts.argmax(axis=0), np.uint8)
        return np.zeros(self.num_sites, np.uint8) if self.root == "zeros" else None

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Sample cannot be changed; with_options() makes a new one")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __repr__(self) -> str:
        if not self.has_complete_columns:
            return f"Sample(n={self.n}, root={self.root!r})"
        return (
            f"Sample(n={self.n}, haplotypes={len(self.counts)}, sites={self.num_sites}, root={self.root!r})"
        )
