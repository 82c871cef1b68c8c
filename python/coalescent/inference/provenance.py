"""What a result rests on: the data, the model, the options and the work."""

from dataclasses import dataclass
from typing import Self

from coalescent._util.wording import counted
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import Work
from coalescent.gene_trees.treatment import Treatment
from coalescent.models.model import Model, Mutation
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data, each_locus, merged_notes
from coalescent.samples.loci import Loci

_ACTIONS = {"split": "; conflicting sites split", "drop": "; conflicting sites dropped"}


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    """The data as an engine saw them. `Result` says what each field means."""

    n: int
    length: int | None
    mutations: int
    mutation: Mutation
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
            return cls.of_loci(data, each_locus(data, cls.of), data.length)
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
            root=data.root,
            inheritance=data.inheritance,
            treatment=data.treatment,
            reliable=data.treatment.reliable,
            notes=data.notes + data.treatment.notes,
        )

    @classmethod
    def of_loci(cls, loci: Loci, parts: list[Self], length: int | None) -> Self:
        return cls(
            n=loci.n,
            length=length,
            mutations=sum(part.mutations for part in parts),
            mutation=parts[0].mutation,
            loci=len(parts),
            inheritance=parts[0].inheritance,
            reliable=all(part.reliable for part in parts),
            notes=merged_notes(loci, [part.notes for part in parts]) + loci.notes,
        )

    def __str__(self) -> str:
        sequences, mutations = counted(self.n, "sequence"), counted(self.mutations, "mutation")
        if self.loci > 1:
            return f"{self.loci:,} loci, with {sequences} and {mutations} in all"
        if self.length:
            sequences += f" of {self.length:,} sites"
        if self.mutation is Mutation.INFINITE_ALLELES:
            return f"{sequences}, {counted(self.mutations + 1, 'allele')}, infinite-alleles model"
        action = _ACTIONS.get(self.treatment.action, "") if self.treatment else ""
        root = f", root {self.root}" if self.root else ""
        return f"{sequences}, {mutations}{root}{action}"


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
