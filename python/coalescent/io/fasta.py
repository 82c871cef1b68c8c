"""FASTA, aligned or nearly so. The whole ``>`` line is the name."""

from coalescent import io
from coalescent._util.wording import counted, quoted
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
    names, sequences = [name.strip() for name, _ in records], [sequence for _, sequence in records]
    if len(set(map(len, sequences))) > 1:
        sequences = ["".join(sequence.split()) for sequence in sequences]
    if len(set(map(len, sequences))) == 1 or (found := io.unaligned.aligned(sequences)) is None:
        return Rows(sequences, names)
    sequences, reversed_rows = found
    notes: tuple[str, ...] = (
        f"The sequences had unequal lengths, and were aligned to the longest, giving {len(sequences[0]):,} "
        "columns. 'coalescent convert' writes that alignment.",
    )
    if reversed_rows:
        notes += (f"Took the reverse complement of {counted(reversed_rows, 'sequence')}.",)
    return Rows(sequences, names, notes=notes)
