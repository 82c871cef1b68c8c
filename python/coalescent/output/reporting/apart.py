"""Runs one analysis on each of several populations, and tells the results as one section."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from coalescent._util.wording import listed
from coalescent.errors import InputError
from coalescent.output.comparison import Compared
from coalescent.output.reporting.section import Section, sections_of
from coalescent.results.display import Displayed
from coalescent.samples.apart import each_population, population_sizes
from coalescent.samples.data import sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample


def together(loci: Sequence[Sample], rates: Sequence[float] | None = None) -> Sample | Loci:
    return Loci(loci, rates) if len(loci) > 1 or rates else loci[0]


def apart(
    data: Sample | Loci,
    analysis: Callable[[str, Sample | Loci], Displayed],
    labels: Sequence[str] | None = None,
) -> Section:
    """``analysis`` takes a label and its data. A population without a result does not stop the others."""
    loci, rates = sequences_of(data), data.given_rates if isinstance(data, Loci) else None
    sizes = population_sizes(loci)
    labels = [label for label, n in sizes.items() if n > 1] if labels is None else labels
    results, reasons = each_population(
        loci, labels, lambda label, own: analysis(label, together(own, rates)), needs_every_locus=bool(rates)
    )
    if not results:
        raise next(iter(reasons.values()), InputError("no population has two sequences"))
    notes = [f"{label} gave no result: {str(error).removesuffix('.')}." for label, error in reasons.items()]
    if others := [label for label in sizes if label not in labels]:
        notes.append(f"The smallest populations were not analysed: {listed(others)}.")
    [section] = sections_of(Compared(results))
    choices = [flag for error in reasons.values() for flag in error.flags]
    return replace(section, notes=[*notes, *section.notes], choices=choices)
