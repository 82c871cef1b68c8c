"""Runs one analysis on each of several populations, and tells the results as one section."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from coalescent._util.wording import listed
from coalescent.errors import InputError, Refusal
from coalescent.inference.dating import with_clock
from coalescent.inference.guards import refuse_haplotype_lists
from coalescent.output.comparison import Compared
from coalescent.output.reporting.section import Section, sections_of
from coalescent.results.display import Displayed
from coalescent.samples.data import sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample


def together(loci: Sequence[Sample], rates: Sequence[float] | None = None) -> Sample | Loci:
    return Loci(loci, rates) if len(loci) > 1 or rates else loci[0]


def population_sizes(loci: Iterable[Sample]) -> Counter[str]:
    """Each population's sequences, at the locus that has most of them."""
    sizes = Counter[str]()
    for sample in loci:
        sizes |= Counter(sample.population_sizes)
    return sizes


def require_labels(loci: Sequence[Sample]) -> None:
    if not (loci and all(each.populations for each in loci)):
        raise InputError("the data have no population labels; give them with --population-map")


def apart(
    data: Sample | Loci,
    analysis: Callable[[str, Sample | Loci], Displayed],
    labels: Sequence[str] | None = None,
) -> Section:
    """``analysis`` takes a label and its data. A population without a result does not stop the others."""
    loci, rates = sequences_of(data), data.given_rates if isinstance(data, Loci) else None
    require_labels(loci)
    # A small part may not show what the whole does: a list of haplotypes, or names that end in dates.
    refuse_haplotype_lists(data)
    with_clock(data)
    sizes, results, reasons = population_sizes(loci), {}, dict[str, Refusal]()
    labels = [label for label, n in sizes.items() if n > 1] if labels is None else labels
    for label in labels:
        try:
            own = [each for each in loci if rates or each.population_sizes.get(label, 0) > 1]
            results[label] = analysis(
                label, together([each.with_options(population=label) for each in own], rates)
            )
        except Refusal as error:
            reasons[label] = error
    if not results:
        raise next(iter(reasons.values()), InputError("no population has two sequences"))
    notes = [f"{label} gave no result: {str(error).removesuffix('.')}." for label, error in reasons.items()]
    if others := [label for label in sizes if label not in labels]:
        notes.append(f"The smallest populations were not analysed: {listed(others)}.")
    [section] = sections_of(Compared(results))
    choices = [flag for error in reasons.values() for flag in error.flags]
    return replace(section, notes=[*notes, *section.notes], choices=choices)
