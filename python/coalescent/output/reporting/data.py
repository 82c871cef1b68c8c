"""The sections on what was read, and on the haplotypes' network and gene tree."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from coalescent._util.wording import counted, listed
from coalescent.alignments.tallies import Tally
from coalescent.descriptive.network import Network
from coalescent.descriptive.overview import Overview
from coalescent.errors import InputError
from coalescent.output.reporting.section import Section, Table, illustrations, section_of, sections_of
from coalescent.output.tree_diagram import TreeDiagram
from coalescent.samples.apart import population_sizes
from coalescent.samples.data import merged_notes
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

TITLE, NETWORK = "What was read", "Haplotype network"
_HEADINGS = {
    "source": "source",
    "n": "sequences",
    "sites": "sites",
    "variable": "variable sites",
    "haplotypes": "haplotypes",
    "dropped": "columns with missing values",
    "masked": "masked columns",
    "conflicting": "pairs of sites that conflict",
    "multiallelic": "sites with 3 or 4 alleles",
}


def title_of(samples: Sequence[Sample]) -> str:
    """The files' names."""
    names = (name.partition(", locus ")[0] for sample in samples if (name := _source(sample)))
    return listed(list(dict.fromkeys(names)), 2)


def _source(sample: Sample) -> str | None:
    """Without the folders, which mean nothing to the reader of a report."""
    return sample.source and os.path.basename(sample.source)


def _record(sample: Sample) -> dict[str, Any]:
    record: dict[str, Any] = {"source": _source(sample), "n": sample.n, "sites": sample.patterns.length}
    if not sample.has_complete_columns:
        return record
    found = sample.summary
    return record | {
        "variable": found.variable_columns,
        "haplotypes": found.haplotypes,
        "dropped": found.dropped_columns,
        "masked": found.masked_columns or None,
        "conflicting": found.conflicting_pairs,
        "multiallelic": found.multiallelic_columns,
    }


def _extent(sample: Sample) -> str:
    length = sample.patterns.length
    return counted(sample.n, "sequence") + (f" of {counted(length, 'site')}" if length else "")


def _origins(samples: Sequence[Sample]) -> tuple[str, list[Table]]:
    """Where and when the sequences were sampled, as the end of a sentence and as a table."""
    sizes = population_sizes(samples)
    words = f" from {len(sizes):,} populations" if len(sizes) > 1 else ""
    if dates := samples[0].dates:
        words += f", sampled {dates.span}"
    caption = f"The sequences from each population{', at the locus with most' if len(samples) > 1 else ''}."
    records = [{"population": label, "sequences": n} for label, n in sizes.items()]
    return words, [Table.of("populations", caption, records)] if len(sizes) > 1 else []


def data_section(samples: Sequence[Sample]) -> Section:
    records, (origins, populations), first = [*map(_record, samples)], _origins(samples), samples[0]
    variable = sum(record.get("variable", 0) for record in records)
    caption = "The data. Variable sites and haplotypes are counted in the columns without missing values."
    if len(samples) > 1:
        extent = (
            f"{len(samples):,} loci with up to {counted(max(each.n for each in samples), 'sequence')} each"
        )
        table = Table.of("loci", caption, records, _HEADINGS)
        notes = merged_notes(Loci(samples), [each.reading_notes for each in samples])
    else:
        facts = {_HEADINGS[key]: value for key, value in records[0].items()}
        facts |= {"root": first.root, "inheritance": first.inheritance or "not given"}
        extent, table, notes = _extent(first), Table.of_facts("data", caption, facts), first.reading_notes
    finding = f"The data are {extent}{origins}."
    if all(each.has_complete_columns for each in samples):
        haplotypes = records[0].get("haplotypes") if len(samples) == 1 else None
        is_partial = any(each.loses_variable_columns for each in samples)
        finding += " In the columns without missing values, they" if is_partial else " They"
        finding += f" have {counted(variable, 'variable site')}"
        finding += f" and {counted(haplotypes, 'haplotype')}." if haplotypes else "."
    method = f"The data were {extent}{origins}."
    if first.mask:
        method += f" The positions {listed(first.mask, 20)} were masked."
    return Section("data", TITLE, finding, [table, *populations], notes=notes, methods=[method])


def tallies_section(tallies: Sequence[Tally]) -> Section:
    mutations = Counter[str]()
    for each in tallies:
        mutations[each.locus] += int(each.mutations.sum())
    extent = f"counts of alleles in {counted(max(each.n for each in tallies), 'sequence')}"
    finding = f"The data are {extent}, with {counted(mutations.total(), 'mutation')}."
    records = [{"locus": locus, "mutations": count} for locus, count in mutations.items()]
    notes = tuple(dict.fromkeys(note for each in tallies for note in each.notes))
    return Section(
        "data",
        TITLE,
        finding,
        [Table.of("loci", "The data.", records)],
        notes=notes,
        methods=[f"The data were {extent}."],
    )


@sections_of.register
def _of_overview(overview: Overview) -> list[Section]:
    section = data_section([overview.sample])
    verdict = overview.summary().partition("\n\n")[2].replace("\n", " ")
    section = replace(section, finding=f"{section.finding} {verdict}", notes=overview.notes)
    try:
        return [replace(section, figures=illustrations(overview))]
    except InputError as error:
        return [replace(section, notes=[*section.notes, f"No gene tree is drawn: {error}."])]


@sections_of.register
def _of_network(found: Network) -> list[Section]:
    haplotypes, loops = found.haplotypes, len(found.links) - len(found.nodes) + 1
    total, commonest = sum(node.count for node in haplotypes), haplotypes[0]
    finding = f"The network joins {counted(len(haplotypes), 'haplotype')}"
    if commonest.count > 1:
        finding += f", of which the commonest has {commonest.count:,} of the {total:,} sequences"
    if loops:
        finding += f". It has {counted(loops, 'loop')}, where the data allow more than one history."
    else:
        finding += ". It has no loops."
    rows = [
        [
            node.name,
            listed(list(dict.fromkeys(node.members)), 3),
            *(
                [listed([f"{label} ({n:,})" for label, n in node.populations.items()], 20)]
                if found.populations
                else []
            ),
            f"{node.count:,}",
        ]
        for node in haplotypes
    ]
    heading = ["haplotype", "found in", *(["populations"] if found.populations else []), "sequences"]
    table = Table(
        "haplotypes", "The haplotypes, commonest first.", heading, rows, found.records(), len(heading) - 1
    )
    method = (
        f"Haplotypes were joined in a {found.method} network (Bandelt et al. 1999), with ε = {found.epsilon}."
    )
    return [section_of(found, "network", NETWORK, finding, tables=[table], methods=[method])]


@sections_of.register
def _of_gene_tree(diagram: TreeDiagram) -> list[Section]:
    tips, mutations = [each for each in diagram.branches if each.rows], diagram.sample.gene_tree.num_mutations
    finding = f"The gene tree joins {counted(len(tips), 'haplotype')} by {counted(mutations, 'mutation')}."
    records = [{"haplotype": diagram.name(tip), "sequences": diagram.count(tip)} for tip in tips]
    table = Table.of("haplotypes", "The haplotypes, each named after its first sequence.", records)
    method = "The gene tree was built under the infinite-sites model."
    if diagram.sample.treatment.action == "split":
        method += " Sites that conflict were first split into their changes on a parsimony tree."
    return [section_of(diagram, "tree", "Gene tree", finding, tables=[table], methods=[method])]
