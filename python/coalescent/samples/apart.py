"""Runs one analysis on each population of some loci."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from coalescent.errors import InputError, Refusal
from coalescent.samples.sample import Sample

Found = TypeVar("Found")


def population_sizes(loci: Iterable[Sample]) -> Counter[str]:
    """Each population's sequences, at the locus that has most of them."""
    sizes = Counter[str]()
    for sample in loci:
        sizes |= Counter(sample.population_sizes)
    return sizes


def require_labels(loci: Sequence[Sample]) -> None:
    if not (loci and all(each.populations for each in loci)):
        raise InputError("the data have no population labels; give them with --population-map")


def each_population(
    loci: Sequence[Sample],
    labels: Iterable[str],
    analysis: Callable[[str, list[Sample]], Found],
    *,
    needs_every_locus: bool,
) -> tuple[dict[str, Found], dict[str, Refusal]]:
    """The results and the refusals, by label. A population without a result does not stop the others."""
    require_labels(loci)
    results, refusals = {}, {}
    for label in labels:
        sampled = [each for each in loci if needs_every_locus or each.population_sizes.get(label, 0) > 1]
        try:
            results[label] = analysis(
                label, [each.with_options(population=label) for each in sampled or loci]
            )
        except Refusal as error:
            refusals[label] = error
    return results, refusals
