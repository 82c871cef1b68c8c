"""The result of `describe`."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from coalescent._util.wording import listed
from coalescent.descriptive import tables
from coalescent.descriptive.amova import Level
from coalescent.descriptive.diversity import Diversity
from coalescent.descriptive.mismatch import Mismatch
from coalescent.descriptive.pairs import Pair
from coalescent.descriptive.tables import Table
from coalescent.errors import InputError
from coalescent.results.display import Displayed


@dataclass(frozen=True, eq=False)
class Description(Displayed):
    """What `describe` returns. With several loci it holds the means over them, and each in ``loci``.

    Attributes
    ----------
    all, populations
        Diversity and neutrality tests, of all sequences together and by label.
    phi_st, phi_st_p, amova
        From the analysis of molecular variance among populations. NaN and empty with fewer than two.
    amova_groups
        The same with a level for the groups of populations, if there are any.
    pairs
        Φ_ST, F_ST, d_xy and d_a for each two populations.
    mismatch, population_mismatches
        The mismatch distribution of all sequences, and by label, where there is variation.
    """

    all: Diversity
    populations: dict[str, Diversity]
    phi_st: float
    phi_st_p: float
    amova: tuple[Level, ...]
    amova_groups: tuple[Level, ...]
    pairs: tuple[Pair, ...]
    mismatch: Mismatch | None
    population_mismatches: dict[str, Mismatch]
    loci: dict[str, "Description"]
    simulations: int
    permutations: int
    random_seed: int
    notes: tuple[str, ...]

    def pair(self, first: str, second: str) -> Pair:
        """The comparison of two populations, by their labels in either order."""
        for pair in self.pairs:
            if {pair.first, pair.second} == {first, second}:
                return pair
        raise InputError(
            f"{first!r} and {second!r} are not two of the populations ({listed([*self.populations])})"
        )

    @cached_property
    def _own_tables(self) -> dict[str, Table]:
        found = {
            "diversity": tables.diversity_table(
                [("all", self.all), *self.populations.items()], self.simulations
            )
        }
        if self.mismatch:
            found["mismatch"] = tables.mismatch_table(
                [("all", self.mismatch), *self.population_mismatches.items()]
            )
        if self.amova:
            designs = {"population": self.amova, "group and population": self.amova_groups}
            found["amova"] = tables.amova_table(
                {name: each for name, each in designs.items() if each}, self.permutations
            )
        if self.pairs:
            found["pairs"] = tables.pairs_table(self.pairs, self.permutations)
        return found

    @property
    def tables(self) -> dict[str, Table]:
        """Those of ``diversity``, ``mismatch``, ``amova`` and ``pairs`` that the data allow."""
        if not self.loci:
            return dict(self._own_tables)
        texts, rows = defaultdict(list), defaultdict[str, list[dict[str, Any]]](list)
        for locus, each in [("mean", self), *self.loci.items()]:
            for name, table in each._own_tables.items():
                texts[name].append(f"{locus}: {table.text}")
                rows[name] += [{"locus": locus} | row for row in table.rows]
        return {name: Table("\n\n".join(texts[name]), tuple(rows[name])) for name in texts}

    def records(self) -> list[dict[str, Any]]:
        return self.tables["diversity"].records()

    def summary(self) -> str:
        texts = [table.text for table in self._own_tables.values()]
        if not self.loci:
            return "\n\n".join(texts)
        each = tables.diversity_table(
            [(name, locus.all) for name, locus in self.loci.items()], self.simulations
        )
        heading = f"MEANS OVER {len(self.loci):,} LOCI"
        if not math.isnan(self.phi_st):
            heading += f"\nΦ_ST = {tables.with_p(self.phi_st, self.phi_st_p, '.4f')}"
        return "\n\n".join(["EACH LOCUS", each.text, heading, *texts])
