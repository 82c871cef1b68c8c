"""Corrects estimates for the hidden mutations of split sites, and says how uncertain that leaves them.

The constants come from simulations, and ``benches/homoplasy.py`` checks them on others.
"""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.wording import counted
from coalescent.engines.options import RunOptions
from coalescent.errors import InputError, UnreliableError
from coalescent.gene_trees.gene_tree import GeneTree
from coalescent.gene_trees.hidden import expected_mutations, restore
from coalescent.inference.results import Result
from coalescent.results.display import plain
from coalescent.samples.data import Data, num_mutations, sequences_of
from coalescent.samples.limits import past_limit
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

# With P mutations seen and a loss of ln(all / seen), the error left in a log has a part from chance, in units
# of √(loss / P), and one that more data would not shrink, in units of the loss.
ERRORS = {"theta_sd": (1.6, 0.15), "growth_sd": (6.5, 0.8), "age_sd": (4.3, 0.55)}
# The search shortens long edges by attaching clades where they fit best, which replays on its own tree show
# only in part. So ages gain this power of the ratio by which long edges have already gained more than others.
AGE_POWER = 1.5


@dataclass(frozen=True)
class Correction:
    """What was added for mutations that parsimony cannot see.

    Attributes
    ----------
    hidden_mutations
        Their estimated number.
    theta_sd, growth_sd, age_sd
        The error that is left in ln θ, ln(1 + growth) and the log of an age. Intervals include it.
    age_factor
        By which ages were multiplied, and 1 + growth divided, beyond the effect of those mutations.
    """

    hidden_mutations: int = 0
    theta_sd: float = 0.0
    growth_sd: float = 0.0
    age_sd: float = 0.0
    age_factor: float = 1.0

    @staticmethod
    def widened(centre: float, ends: tuple[float, float], sd: float, drop: float) -> tuple[float, float]:
        """An interval at the level of ``drop``, with an independent normal error added to each side."""
        if not sd:
            return ends
        below, above = (math.hypot(end - centre, sd * math.sqrt(2 * drop)) for end in ends)
        return centre - below, centre + above

    def theta_interval(
        self, best: float, ends: tuple[float, float], sd: float, drop: float
    ) -> tuple[float, float]:
        low, high = self.widened(best, ends, sd, drop)
        return math.exp(low), math.exp(high)

    @classmethod
    def of(cls, trees: Sequence[GeneTree], expected: Sequence[Floats], hidden: int) -> Self:
        """From every locus's split tree, and the true mutations that each of its own stands for."""
        varied = [(tree.chains(), own) for tree, own in zip(trees, expected, strict=True) if own.size]
        sizes = [own.size for _, own in varied]
        seen = sum(sizes)
        loss = math.log1p(hidden / seen)
        errors = {
            name: math.hypot(chance * math.sqrt(loss / seen), lasting * loss)
            for name, (chance, lasting) in ERRORS.items()
        }
        # Each locus is compared with itself, and counts by its mutations.
        leans = [np.average(own, weights=np.bincount(edges)[edges]) / own.mean() for edges, own in varied]
        lean = float(np.average(leans, weights=sizes))
        return cls(hidden, age_factor=max(lean, 1.0) ** AGE_POWER, **errors)


@dataclass(frozen=True, kw_only=True, eq=False)
class Corrected(Result):
    """A result that allows for hidden mutations. Where there are none, both attributes are None.

    Attributes
    ----------
    correction
        The `Correction`.
    uncorrected
        The same analysis of the split tree alone, from fewer draws.
    """

    # The fields that the correction moves.
    figures: ClassVar[tuple[str, ...]]

    correction: Correction | None = None
    uncorrected: Self | None = field(default=None, repr=False)

    def _beside(self, lines: int = 1) -> list[str]:
        """The first lines of the uncorrected answer."""
        if self.uncorrected is None:
            return []
        label = "uncorrected" + ", from too few draws" * (self.reliable and not self.uncorrected.reliable)
        return [f"  {label}: {line}" for line in self.uncorrected._answer()[:lines]]

    def _figures(self) -> dict[str, Any]:
        beside = self.uncorrected and {
            name: plain(getattr(self.uncorrected, name)) for name in (*self.figures, "reliable")
        }
        return Result._figures(replace(self, uncorrected=None)) | {"uncorrected": beside}


R = TypeVar("R", bound=Corrected)


def corrected(
    analysis: Callable[[Any, RunOptions, Correction], R],
    data: Data | Loci,
    options: RunOptions,
    quantity: str,
    correct: bool,
) -> R:
    """The analysis of the data with their hidden mutations restored, beside a rough one without them."""
    if not isinstance(correct, bool):
        raise InputError(f"correct must be True or False, not {correct!r}")
    start, doubts = time.perf_counter(), past_limit(data, quantity)
    restored, correction = _restored(data, options.threads) if correct else (data, Correction())
    result = analysis(restored, options, correction)
    work, remarks = result._provenance.work, result._provenance.remarks
    if correction.hidden_mutations:
        # The result is not lost for the sake of a figure that only stands beside it.
        with suppress(UnreliableError):
            result = replace(result, uncorrected=analysis(data, options.part(1 / 16), Correction()))
        note = (
            f"Corrected for about {counted(correction.hidden_mutations, 'hidden mutation')} at sites that "
            "mutated more than once. Intervals include the error of this, and any log-likelihood is that of "
            "the tree with them."
        )
        work = replace(result._provenance.work, setup_seconds=time.perf_counter() - start - result.seconds)
        result, remarks = replace(result, correction=correction), (*remarks, note)
    elif any(each.treatment.warned and not (correct and _can_repeat(each)) for each in sequences_of(data)):
        remarks += (
            "Hidden mutations were not corrected for: any make θ and ages too low, and growth too high.",
        )
    doubts += result._provenance.doubts
    return replace(result, _provenance=replace(result._provenance, work=work, doubts=doubts, remarks=remarks))


def _can_repeat(sample: Sample) -> bool:
    """Sites at fractions of a locus, as from ms, mutate once: their conflicts are from recombination."""
    return sample.treatment.action == "split" and sample.positions.dtype.kind != "f"


def _restored(data: Data | Loci, threads: int) -> tuple[Data | Loci, Correction]:
    samples = sequences_of(data)
    if not any(map(_can_repeat, samples)):
        return data, Correction()
    trees = [sample.gene_tree for sample in samples]
    expected = [
        expected_mutations(tree, threads) if _can_repeat(sample) else np.ones(tree.num_mutations)
        for sample, tree in zip(samples, trees, strict=True)
    ]
    whole = [
        sample._with_tree(restore(sample.gene_tree, own))
        for sample, own in zip(samples, expected, strict=True)
    ]
    restored = data._with_samples(whole) if isinstance(data, Loci) else whole[0]
    hidden = num_mutations(restored) - num_mutations(data)
    return (restored, Correction.of(trees, expected, hidden)) if hidden else (data, Correction())
