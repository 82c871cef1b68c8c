"""What a result rests on: the data, the model, the options and the work."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coalescent._util.wording import counted
from coalescent.alignments.patterns import Patterns
from coalescent.engines.finite_sites import Run
from coalescent.engines.mcmc import Locus
from coalescent.engines.mcmc.draws import Indices
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import Work
from coalescent.engines.recombination import weigh_recombination
from coalescent.errors import InputError
from coalescent.gene_trees.fitch import fewest_changes, needs_change
from coalescent.gene_trees.treatment import Treatment
from coalescent.models.model import Model, Mutation
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data, each_locus, merged_notes, sequences_of
from coalescent.samples.loci import Loci, Scaling
from coalescent.samples.sample import Sample

_ACTIONS = {"split": "; conflicting sites split", "drop": "; conflicting sites dropped"}
_FORCED = "The result is unreliable: the conflicts between sites look like recombination."


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    """The data as an engine saw them. `Result` says what each field means."""

    n: int
    length: int | None
    mutations: int
    mutation: Mutation
    analysed_share: float = 1.0
    loci: int = 1
    root: str | None = None
    inheritance: str | None = None
    treatment: Treatment | None = None
    reliable: bool = True
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Data | Loci) -> Self:
        """The data under infinite sites, or under infinite alleles if they are counts."""
        if isinstance(data, Loci):
            return cls.of_loci(data, each_locus(data, cls.of), Scaling(data.rates, data.length, data.notes))
        if isinstance(data, AlleleCounts):
            return cls(
                n=data.n,
                length=data.length,
                mutations=data.num_alleles - 1,
                mutation=Mutation.INFINITE_ALLELES,
                notes=data.notes,
            )
        return cls(
            n=data.n,
            length=data.length,
            mutations=data.treatment.mutations,
            mutation=Mutation.INFINITE_SITES,
            analysed_share=data.analysed_share,
            root=data.root,
            inheritance=data.inheritance,
            treatment=data.treatment,
            reliable=data.treatment.reliable,
            notes=data.notes + data.treatment.notes,
        )

    @classmethod
    def of_run(cls, data: Data | Loci, run: Run) -> Self:
        """The data as the Markov chain saw them, with every column."""
        shortest = [each.children[np.argsort(np.diff(each.offsets))[:5]] for each in run.draws.genealogies]
        return cls.of_trees(data, run.loci, shortest)

    @classmethod
    def of_trees(cls, data: Data | Loci, loci: list[Locus], drawn: list[Indices]) -> Self:
        """The same, from the ``children`` of a few drawn trees of each locus."""
        parts, samples = [], sequences_of(data)
        for sample, locus, trees in zip(samples, loci, drawn, strict=True):
            treatment = _treatment_if_any(sample)
            is_forced = sample.conflicts != "auto" and weigh_recombination(sample).is_overruled
            parts.append(
                cls(
                    n=sample.n,
                    length=sample.patterns.length,
                    mutations=_parsimony_count(sample, treatment, locus.patterns, trees),
                    mutation=Mutation.HKY,
                    analysed_share=sample.patterns.analysed_share,
                    root=sample.root,
                    inheritance=sample.inheritance,
                    treatment=treatment,
                    reliable=not is_forced,
                    notes=((_FORCED,) if is_forced else ()) + sample.reading_notes,
                )
            )
        if isinstance(data, Loci):
            return cls.of_loci(data, parts, data.scaled([each.patterns for each in samples]))
        return parts[0]

    @classmethod
    def of_loci(cls, loci: Loci, parts: list[Self], scaling: Scaling) -> Self:
        return cls(
            n=loci.n,
            length=scaling.length,
            mutations=sum(part.mutations for part in parts),
            mutation=parts[0].mutation,
            # Rates that do not come from lengths already allow for the sites left out.
            analysed_share=parts[0].analysed_share if scaling.length else 1.0,
            loci=len(parts),
            inheritance=parts[0].inheritance,
            reliable=all(part.reliable for part in parts),
            notes=merged_notes(loci, [part.notes for part in parts]) + scaling.notes,
        )

    def __str__(self) -> str:
        sequences, mutations = counted(self.n, "sequence"), counted(self.mutations, "mutation")
        if self.loci > 1:
            return f"{self.loci:,} loci, with {sequences} and {mutations} in all"
        if self.length:
            sequences += f" of {self.length:,} sites"
        if self.mutation is Mutation.INFINITE_ALLELES:
            return f"{sequences}, {counted(self.mutations + 1, 'allele')}, infinite-alleles model"
        root = f", root {self.root}" if self.root else ""
        if self.mutation is Mutation.HKY:
            return f"{sequences}, at least {mutations}{root}"
        action = _ACTIONS.get(self.treatment.action, "") if self.treatment else ""
        return f"{sequences}, {mutations}{root}{action}"


def _treatment_if_any(sample: Sample) -> Treatment | None:
    """The chain needs no gene tree, so it does not matter if there can be none."""
    try:
        return sample.treatment if sample.conflicts != "drop" else None
    except InputError:
        return None


def _parsimony_count(sample: Sample, treatment: Treatment | None, patterns: Patterns, trees: Indices) -> int:
    """The mutations of the gene tree, and the fewest that the columns outside it need on some drawn trees."""
    outside = needs_change(patterns.cells)
    if treatment:
        outside &= ~np.isin(patterns.positions, sample.positions)
    count = treatment.mutations if treatment else 0
    if not outside.any():
        return count
    tips = np.repeat(patterns.cells[:, outside], patterns.counts, axis=0)
    return count + min(fewest_changes(tips, children) for children in trees)


@dataclass(frozen=True)
class Provenance:
    """``doubts`` and ``remarks`` are the analysis's own notes. A doubt makes the result unreliable."""

    data: DataSummary
    model: Model
    options: RunOptions
    work: Work
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def reliable(self) -> bool:
        return self.data.reliable and not self.doubts and not self.work.doubts

    @property
    def notes(self) -> tuple[str, ...]:
        return self.doubts + self.work.doubts + self.data.notes + self.remarks
