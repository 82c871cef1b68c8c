"""NEXUS files, with the counts of PopART and DnaSP. Libraries that read those take a second a megabyte."""

import re

from coalescent._util.wording import counted
from coalescent.alignments.alignment import Rows
from coalescent.errors import InputError
from coalescent.io._shared import VARIABLE_ONLY
from coalescent.io.nexus.counts import Entry, counts_of
from coalescent.io.nexus.matrix import read_matrix
from coalescent.io.nexus.sets import Taxa, excluded_columns
from coalescent.io.nexus.syntax import WORD, Block, blocks_of, unquoted


def parse(text: str) -> Rows:
    blocks = blocks_of(text)
    matrices = [
        block for block in blocks if block.name in ("data", "characters") and "matrix" in block.commands
    ]
    if len(matrices) != 1:
        raise InputError(
            f"the NEXUS file needs one DATA or CHARACTERS block with a matrix, not {len(matrices)}"
        )
    taxa_block = next((block for block in blocks if block.name == "taxa"), Block("taxa"))
    names, sequences = read_matrix(matrices[0], taxa_block.settings() | matrices[0].settings())
    taxa = Taxa(blocks, names, [unquoted(word) for word in WORD.findall(taxa_block.text("taxlabels"))])
    labels, notes = taxa.populations()
    dates, deleted = taxa.dates(), taxa.deleted()

    entries: list[Entry] = [(row, None, 1) for row in range(len(names))]
    if counts := counts_of(text, blocks, names):
        entries = counts[0]
        total = sum(count for _, _, count in entries)
        notes += (f"{counts[1]} counts: {len(names):,} rows stand for {total:,} sequences.",)
        # DnaSP's sets number the sequences that the haplotypes came from.
        labels = None if "DnaSP" in counts[1] else labels
    entries = [(row, label or (labels[row] if labels else None), count) for row, label, count in entries]
    if deleted:
        # The first row stays, with count 0, since a '.' in the others refers to it.
        entries = [(row, label, 0 if row in deleted else count) for row, label, count in entries]
        notes += (f"Left out {counted(len(deleted), 'row')} that the file deletes.",)

    excluded = excluded_columns(blocks, len(sequences[0]) if sequences else 0)
    if excluded.any():
        notes += (f"Left out {counted(excluded.sum(), 'column')} that the file excludes.",)
    sites_only, length = _dnasp_sites(text, sequences)
    if sites_only and length is None:
        notes += (VARIABLE_ONLY,)
    elif sites_only:
        notes += (f"DnaSP removed the invariant sites of {length:,}, which are counted in the length.",)
    return Rows(
        sequences=[sequences[row] for row, _, _ in entries],
        names=[names[row] for row, _, _ in entries],
        counts=[count for _, _, count in entries] if counts or deleted else None,
        populations=[label or "" for _, label, _ in entries]
        if any(label for _, label, _ in entries)
        else None,
        notes=notes,
        sites_only=sites_only,
        length=length,
        dates=dates and [dates[row] for row, _, _ in entries],
        excluded=excluded,
    )


def _dnasp_sites(text: str, sequences: list[str]) -> tuple[bool, int | None]:
    """Whether DnaSP left out the invariant sites, and the length that its comments give."""
    if not re.search(r"\[[^\[\]]{0,40}DnaSP", text[:10_000]):
        return False, None
    stated = re.search(r"(?i)\[\s*Invariable sites:\s*(\w+)", text)
    if stated is None:
        all_vary = all(set(column[1:]) - {".", column[0]} for column in zip(*sequences, strict=True))
        return all_vary and "Hap#" in text, None
    if stated[1].lower() == "included":
        return False, None
    region = re.search(r"(?i)\[\s*Selected Region:([^\]]*)", text)
    if ranges := re.findall(r"([0-9]{1,12})\s*-\s*([0-9]{1,12})", region[1] if region else ""):
        return True, sum(abs(int(last) - int(first)) + 1 for first, last in ranges)
    total = re.search(r"(?i)Number of Sites in the complete Data File:\s*([0-9]{1,12})", text)
    return True, int(total[1]) if total else None
