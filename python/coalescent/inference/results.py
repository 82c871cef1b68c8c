"""What every analysis returns: a frozen record that prints for a person and converts to JSON."""

import math
from dataclasses import dataclass, field
from typing import Any

from coalescent._util.digits import significant
from coalescent._util.wording import counted
from coalescent.gene_trees.treatment import Treatment
from coalescent.inference.provenance import Provenance
from coalescent.results.display import Displayed, plain, plain_fields
from coalescent.results.units import time_unit


@dataclass(frozen=True, kw_only=True, eq=False)
class Result(Displayed):
    """An answer, with the data and the work that it rests on."""

    _provenance: Provenance = field(repr=False)

    @property
    def method(self) -> str:
        """The method that was used."""
        return self._provenance.work.method

    @property
    def reliable(self) -> bool:
        """False if the notes give a reason to distrust the result."""
        return self._provenance.reliable

    @property
    def draws(self) -> int:
        """The number of genealogies drawn."""
        return self._provenance.work.draws

    @property
    def seconds(self) -> float:
        """The wall time for the draws, or for the exact sum."""
        return self._provenance.work.seconds

    @property
    def setup_seconds(self) -> float:
        """The wall time for tables and pilot runs."""
        return self._provenance.work.setup_seconds

    @property
    def random_seed(self) -> int | None:
        """The seed that repeats the result, or None if nothing was random."""
        return self._provenance.options.seed if self.draws else None

    @property
    def n(self) -> int:
        """The number of sequences."""
        return self._provenance.data.n

    @property
    def mutations(self) -> int:
        """The fewest mutations that explain the sequences."""
        return self._provenance.data.mutations

    @property
    def loci(self) -> int:
        """The number of loci."""
        return self._provenance.data.loci

    @property
    def growth(self) -> float:
        """The exponential growth rate, per 4N generations."""
        return self._provenance.model.growth

    @property
    def model(self) -> str:
        """The model of mutation."""
        return self._provenance.data.mutation.value

    @property
    def root(self) -> str | None:
        """How the ancestral states were known."""
        return self._provenance.data.root

    @property
    def length(self) -> int | None:
        """The number of sites that θ refers to, where that is known."""
        return self._provenance.data.length

    @property
    def time_unit(self) -> str:
        """The time in which the locus mutates θ times, such as 2N generations of N females."""
        return time_unit(self._provenance.data.inheritance)

    @property
    def treatment(self) -> Treatment | None:
        """What was done about sites that break the infinite-sites model."""
        return self._provenance.data.treatment

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        """Sentences that the user should read, with any reasons for doubt first."""
        return self._provenance.notes

    def _figures(self) -> dict[str, Any]:
        """The answer without its provenance, in the types of JSON."""
        return plain_fields(self)

    def to_dict(self) -> dict[str, Any]:
        shared = [name for name, member in vars(Result).items() if isinstance(member, property)]
        return {name: plain(getattr(self, name)) for name in shared} | self._figures()

    def _answer(self) -> list[str]:
        raise NotImplementedError

    def summary(self) -> str:
        """The answer, then a line on the data and a line on the method."""
        data, method = f"data: {self._provenance.data}", f"method: {self.method}"
        if 0 < self.growth < math.inf:
            data += f"; growth {significant(self.growth)}"
        if self.draws:
            method += f", {counted(self.draws, 'draw')}, seed {self.random_seed}"
        lines = [*self._answer(), data, f"{method}, {significant(self.seconds + self.setup_seconds, 2)} s"]
        if not self.reliable:
            lines.append("UNRELIABLE: see the notes")
        return "\n".join(lines)
