"""Aligned FASTA. The whole ``>`` line is the name."""

from coalescent._util.wording import quoted
from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError


def parse(text: str) -> Rows:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    check_rows(text.count("\n>") + 1)
    lines = [line.strip() for line in text.split("\n")]
    number, first = next((number, line) for number, line in enumerate(lines, 1) if line)
    # Biopython would skip it, though it may be a sequence that has lost its '>'.
    if not first.startswith(">"):
        raise InputError(
            f"line {number} ({quoted(first)}) stands before the first '>' line; remove or name it"
        )
    records = list(SimpleFastaParser(filter(None, lines)))
    return Rows([sequence for _, sequence in records], [name.strip() for name, _ in records])
