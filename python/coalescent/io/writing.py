"""Writes a sample as FASTA, a 0/1 table, or one of GENETREE's files."""

import csv
import io
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from coalescent._util.arrays import Alleles
from coalescent._util.files import PathLike, as_text_cell, write_text
from coalescent.alignments.alignment import BINARY, check_rows
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data
from coalescent.io.table import VERSION
from coalescent.samples.sample import Sample

# The text, and notes on what it cannot hold.
Written = tuple[str, list[str]]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _fasta(sample: Sample) -> Written:
    (columns, outgroup), notes = sample.aligned_rows(), []
    check_rows(sample.n, len(columns[0]))
    rows = (row for row, count in zip(columns, sample.row_counts.tolist(), strict=True) for _ in range(count))
    records = [f">{_one_line(name)}\n{row}\n" for name, row in zip(sample.sequence_names, rows, strict=True)]
    if outgroup:
        records.append(f">{_one_line(sample.root)}\n{outgroup}\n")
    if sample.root != ("zeros" if sample.alphabet == BINARY else "unknown"):
        notes.append(f"FASTA does not record the root; read it with the root {sample.root!r}.")
    if sample.alphabet != BINARY and (sample.patterns.length is None or sample.patterns.unlisted_sites):
        notes.append(
            "The columns are sites, not a whole locus, so FASTA loses their positions and the length."
        )
    if sample.populations:
        notes.append("FASTA does not record the populations.")
    return "".join(records), notes


def _derived(sample: Sample) -> tuple[Alleles, list[str]]:
    """Each row's mutations, and their headings. Sites with a third allele leave no choice but the
    gene tree.
    """
    ancestor = sample.haplotypes[sample.counts.argmax()] if sample.ancestor is None else sample.ancestor
    derived = sample.haplotypes != ancestor
    if (
        np.where(derived, sample.haplotypes, 0).max(axis=0)
        == np.where(derived, sample.haplotypes, 9).min(axis=0)
    ).all():
        coded = sample.haplotypes if sample.alphabet == BINARY and sample.root == "unknown" else derived
        return coded[sample.row_haplotypes].astype(np.uint8), list(map(repr, sample.positions.tolist()))
    tree = sample.gene_tree
    paths = np.eye(len(tree.parents), dtype=np.uint8)
    for node in range(1, len(paths)):
        paths[node] |= paths[tree.parents[node]]
    return paths[tree.row_nodes, 1:], [
        f"{at}{new}" for at, (_, new) in zip(tree.positions, tree.alleles, strict=True)
    ]


def _table(sample: Sample, separator: str) -> Written:
    cells, headings = _derived(sample)
    notes = (
        []
        if len(headings) == sample.num_sites and not any(h[-1].isalpha() for h in headings)
        else list(sample.treatment.notes)
    )
    if not headings:
        cells, headings = np.zeros((len(cells), 1), np.uint8), ["1"]
    if sample.analysed_share < 1:
        notes.append(
            f"The table holds {sample.analysed_share:.1%} of the locus; multiply a rate per locus by that "
            "share."
        )
    out = io.StringIO()
    root, length = (
        "unknown" if sample.root == "unknown" else "zeros",
        f" length={sample.length}" if sample.length else "",
    )
    out.write(f"# coalescent table {VERSION} root={root}{length}\n")
    labels = [[as_text_cell(_one_line(label))] for label in sample.populations or ()] or [[]] * len(cells)
    writer = csv.writer(out, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["name", *["population"] * len(labels[0]), *headings, "count"])
    for name, label, row, count in zip(
        sample.names, labels, cells.tolist(), sample.row_counts.tolist(), strict=True
    ):
        writer.writerow([as_text_cell(_one_line(name)), *label, *row, count])
    return out.getvalue(), notes


def _genetree(sample: Sample, as_sequences: bool) -> Written:
    tree, labels = sample.gene_tree, sample.populations or ("",) * len(sample.names)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    counts: Counter[tuple[int, int]] = Counter()
    for label, node, count in zip(labels, tree.row_nodes.tolist(), sample.row_counts.tolist(), strict=True):
        counts[numbers[label], node] += count
    # GENETREE numbers sites from 1, and here they keep the order of their positions.
    site_of, lines = [0, *(1 + np.argsort(np.argsort(tree.positions, kind="stable"))).tolist()], []
    for (population, node), count in counts.items():
        path = [node]
        while path[-1]:
            path.append(tree.parents[path[-1]])
        sites = [site_of[each] for each in path]
        body = (
            np.isin(np.arange(1, len(site_of)), sites).astype(int).tolist()
            if as_sequences and len(site_of) > 1
            else sites
        )
        start = f"{population} {count}" if len(numbers) > 1 else count
        lines.append(f"{start} : {' '.join(map(str, body))}\n")
    notes = list(sample.treatment.notes)
    if not tree.rooted:
        notes.append(
            "The root is unknown, so the commonest haplotype stands in for it; read it with the root "
            "'unknown'."
        )
    if len(numbers) > 1:
        notes.append(f"Subpopulations are numbered from 0: {', '.join(numbers)}.")
    return "".join(lines), notes


FORMATS: dict[str, tuple[tuple[str, ...], Callable[[Sample], Written]]] = {
    "fasta": ((".fasta", ".fa", ".fas"), _fasta),
    "table": ((".tsv", ".txt", ".dat"), lambda sample: _table(sample, "\t")),
    "csv": ((".csv",), lambda sample: _table(sample, ",")),
    "genetree": ((".tre",), lambda sample: _genetree(sample, False)),
    "genetree-sequences": ((".seq",), lambda sample: _genetree(sample, True)),
}


def write(
    sample: Sample, path: PathLike, format: str | None = None, *, force: bool = False
) -> tuple[str, ...]:
    """Writes the sample whole or not at all, and returns notes on what the format cannot hold.

    ``format`` is ``"fasta"``, ``"table"``, ``"csv"``, ``"genetree"`` or ``"genetree-sequences"``; by default
    the name's ending tells it. The path ``"-"`` is standard output. A file of sequence data in another format
    is replaced only with ``force``.
    """
    format = format or next(
        (name for name, (ends, _) in FORMATS.items() if Path(path).suffix.lower() in ends), None
    )
    if format not in FORMATS:
        raise InputError(f"choose a format (--to; in Python, format=) from {', '.join(FORMATS)}")
    protect_data(path, format, force=force)
    text, notes = FORMATS[format][1](sample)
    if sample.dates is not None:
        notes.append("This format does not record the sampling dates; give them again with --dates.")
    if path == "-":
        print(text, end="")
    else:
        write_text(path, text)
    return tuple(notes)
