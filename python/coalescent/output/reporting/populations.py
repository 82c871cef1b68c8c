"""The section that sets one analysis of several populations side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from coalescent._util.wording import listed
from coalescent.inference.fit import GrowthFit
from coalescent.inference.history.result import SkylineFit
from coalescent.output.comparison import Compared
from coalescent.output.quantities import quantities_of
from coalescent.output.reporting.inferences import bases_of
from coalescent.output.reporting.section import (
    ABSENT,
    SIGNIFICANT,
    Section,
    Table,
    illustrations,
    sections_of,
)
from coalescent.results.display import Displayed


@sections_of.register
def _of_comparison(found: Compared) -> list[Section]:
    results = {title.removeprefix("population "): result for title, result in found.results.items()}
    own = {label: sections_of(result)[0] for label, result in results.items()}
    first = next(iter(own.values()))
    tables = []
    if quantities_of(first.result):
        tables.append(_estimates(found, results))
    if isinstance(first.result, SkylineFit):
        records = [{"population": label, "finding": section.finding} for label, section in own.items()]
        tables.append(Table.of("changes", "What each population's history shows.", records))
    for index, table in enumerate(first.tables):
        if table.name not in ("estimates", "mutations"):
            tables.append(_stacked({label: section.tables[index] for label, section in own.items()}))
    figures = illustrations(found) if len(own) > 1 else first.figures
    return [
        replace(
            first,
            finding=_finding(found, results),
            tables=tables,
            figures=figures[:1] if first.name == "tmrca" and len(own) > 1 else figures,
            notes=_merged({label: section.notes for label, section in own.items()}),
            methods=_methods(own),
            reliable=all(section.reliable for section in own.values()),
            result=found,
        )
    ]


def _estimates(found: Compared, results: Mapping[str, Displayed]) -> Table:
    """A row for each population, and a column for each quantity that is compared."""
    own = {label: {each.label: each for each in quantities_of(result)} for label, result in results.items()}
    columns = [*found.quantities] or [*next(iter(own.values()))]
    rows = [
        [label, *(f"{row[name].number}\n({row[name].reach})" if name in row else ABSENT for name in columns)]
        for label, row in own.items()
    ]
    shown = [each for row in own.values() for name, each in row.items() if name in columns]
    caption = f"Each population's estimates ({bases_of(shown)}), with {100 * shown[0].level:g}% intervals."
    records = [{"population": label} | each._asdict() for label, row in own.items() for each in row.values()]
    return Table("estimates", caption, ["population", *columns], rows, records)


def _stacked(tables: Mapping[str, Table]) -> Table:
    first = next(iter(tables.values()))
    alike = {label: table for label, table in tables.items() if table.heading == first.heading}
    return replace(
        first,
        heading=["population", *first.heading],
        rows=[[label, *row] for label, table in alike.items() for row in table.rows],
        records=[{"population": label, **row} for label, table in tables.items() for row in table.records],
        labels=first.labels + 1,
    )


def _merged(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """A note stands once, under the populations that have it, unless all do."""
    homes: dict[str, list[str]] = {}
    for label, own in notes.items():
        for note in own:
            homes.setdefault(note, []).append(label)
    return [
        note if len(labels) == len(notes) else f"{listed(labels)}: {note}" for note, labels in homes.items()
    ]


def _methods(own: Mapping[str, Section]) -> list[str]:
    """An analysis is told once, with the engine and effort for each population in its brackets."""
    sentences, works = ["Each population was analysed apart."], dict[str, list[str]]()
    for label, section in own.items():
        *model, analysis = section.methods
        words, _, work = analysis.removesuffix(").").rpartition(" (")
        sentences += model
        works.setdefault(words, []).append(f"{label}: {work}")
    return sentences + [f"{words} ({'; '.join(each)})." for words, each in works.items()]


def _finding(found: Compared, results: Mapping[str, Displayed]) -> str:
    fits = {label: result for label, result in results.items() if isinstance(result, GrowthFit)}
    if len(fits) > 1:
        grown = [label for label, fit in fits.items() if fit.p_value <= SIGNIFICANT]
        if not grown:
            return "No population shows a clear sign of growth."
        return (
            f"The data point to growth in {len(grown):,} of the {len(fits):,} populations: {listed(grown)} "
            f"(p ≤ {SIGNIFICANT} in each one's own test). Selection can leave the same trace."
        )
    if len(results) == 1:
        [(label, result)] = results.items()
        return f"Only {label} gave a result. {sections_of(result)[0].finding}"
    skylines = {label: result for label, result in results.items() if isinstance(result, SkylineFit)}
    if changed := [label for label, fit in skylines.items() if fit.changed]:
        return (
            f"The data show a change of size in {len(changed):,} of the {len(skylines):,} populations: "
            f"{listed(changed)}. Immigrants can leave the same trace as a decline."
        )
    if skylines:
        return "No population shows a clear change of size."
    if not found.quantities:
        return f"The {len(results):,} populations were analysed apart, and are shown on common axes."
    row = {
        title.removeprefix("population "): each
        for title, each in next(iter(found.quantities.values())).items()
    }
    least, *_, greatest = sorted(row, key=lambda label: row[label].value)
    overlap = all(a.low <= b.high and b.low <= a.high for a, b in combinations(row.values(), 2))
    name = row[least].name
    return (
        f"{'The ' if name.isascii() else ''}{name} ranges from {row[least].amount} in {least} to "
        f"{row[greatest].amount} in {greatest}. {'All' if overlap else 'Not all'} of the intervals overlap."
    )
