"""Corrects estimates for the hidden mutations of split sites, and says how uncertain that leaves them.

The constants come from simulations, and ``benches/homoplasy.py`` checks them on others.
"""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from coalescent._arrays import Floats
from coalescent._wording import counted
from coalescent.conflicts import past_limit
from coalescent.data import Data, num_mutations
from coalescent.display import plain
from coalescent.engines import Settings
from coalescent.errors import InputError
from coalescent.hidden import expected_mutations, restore
from coalescent.loci import Loci
from coalescent.results import Result
from coalescent.sample import Sample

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

    @classmethod
    def of(cls, expected: Mapping[Sample, Floats], seen: int, hidden: int) -> Self:
        loss = math.log1p(hidden / seen)
        errors = {
            name: math.hypot(chance * math.sqrt(loss / seen), lasting * loss)
            for name, (chance, lasting) in ERRORS.items()
        }
        edges = [sample.gene_tree.chains() for sample in expected]
        factors, lengths = np.hstack(list(expected.values())), np.hstack([np.bincount(e)[e] for e in edges])
        lean = float(np.average(factors, weights=lengths) / factors.mean())
        return cls(hidden, age_factor=max(lean, 1.0) ** AGE_POWER, **errors)


@dataclass(frozen=True, kw_only=True, eq=False)
class Corrected(Result):
    """A result that allows for hidden mutations. Where there are none, both attributes are None.

    Attributes
    ----------
    correction
        The `Correction`.
    uncorrected
        The same analysis of the split tree alone, from a sixteenth of the draws.
    """

    # The fields that the correction moves.
    figures: ClassVar[tuple[str, ...]]

    correction: Correction | None = None
    uncorrected: Self | None = field(default=None, repr=False)

    def _beside(self, lines: int = 1) -> list[str]:
        """The first lines of the uncorrected answer."""
        answer = self.uncorrected._answer()[:lines] if self.uncorrected else []
        return [f"  uncorrected: {line}" for line in answer]

    def to_dict(self) -> dict[str, Any]:
        beside = self.uncorrected and {name: plain(getattr(self.uncorrected, name)) for name in self.figures}
        return Result.to_dict(replace(self, uncorrected=None)) | {"uncorrected": beside}


R = TypeVar("R", bound=Corrected)


def corrected(
    analysis: Callable[[Any, Settings, Correction], R],
    data: Data | Loci,
    settings: Settings,
    quantity: str,
    correct: bool,
) -> R:
    """The analysis of the data with their hidden mutations restored, beside a rough one without them."""
    if not isinstance(correct, bool):
        raise InputError(f"correct must be True or False, not {correct!r}")
    start = time.perf_counter()
    samples = data.samples if isinstance(data, Loci) else (data,)
    split = [each for each in samples if isinstance(each, Sample) and each.treatment.action == "split"]
    doubts = tuple(
        doubt
        for sample in split
        for doubt in past_limit(sample.treatment, sample.conflicts, sample.n, quantity)
    )[:1]
    expected = {each: expected_mutations(each.gene_tree, settings.threads) for each in split if correct}
    whole = [
        each._with_tree(restore(each.gene_tree, expected[each])) if each in expected else each
        for each in samples
    ]
    restored = data._with_samples(whole) if isinstance(data, Loci) else whole[0]
    seen = num_mutations(data)
    if hidden := num_mutations(restored) - seen:
        correction = Correction.of(expected, seen, hidden)
        result = analysis(restored, settings, correction)
        aside = replace(settings, budget=settings.budget.part(1 / 16), aside=True)
        note = (
            f"Corrected for about {counted(hidden, 'hidden mutation')} at sites that mutated more than once; "
            "intervals include the error of this."
        )
        result = replace(
            result,
            correction=correction,
            uncorrected=analysis(data, aside, Correction()),
            notes=(*result.notes, note),
            setup_seconds=time.perf_counter() - start - result.seconds,
        )
    else:
        result = analysis(data, settings, Correction())
    if not correct and any(sample.treatment.warned for sample in split):
        note = "Hidden mutations were not corrected for, so θ and ages are too low and growth too high."
        result = replace(result, notes=(note, *result.notes))
    return replace(result, reliable=result.reliable and not doubts, notes=doubts + result.notes)
