"""Whether a row is one sequence or two, and whether the phase of two is known."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from coalescent._util.arrays import Alleles, Flags
from coalescent._util.wording import counted
from coalescent.alignments.alignment import MISSING, Alignment, is_known
from coalescent.alignments.calls import Calls, Zygosity
from coalescent.alignments.selection import Selection
from coalescent.errors import InputError
from coalescent.models.inheritance import UNIPARENTAL

_CHOICE = "give --ploidy 1 for one sequence from each, or --ploidy 2 for two (in Python, ploidy=)"
# So many codes are never taken for heterozygotes on their own evidence.
_STRAY_CODES = 2


@dataclass(frozen=True)
class Declared:
    """What the user said of the locus."""

    ploidy: int | None
    inheritance: str | None
    recombining: bool

    @property
    def settled(self) -> int | None:
        if self.ploidy is None and self.inheritance in (*UNIPARENTAL, "haploid"):
            return 1
        return self.ploidy


def may_be_diploid(alignment: Alignment) -> bool:
    """Whether it has genotypes, or two-base codes in rows that are not counted haplotypes."""
    if alignment.calls is not None:
        return True
    mixed = ~is_known(np.bitwise_or.reduce(alignment.cells, axis=0))
    return bool(
        alignment.counts.max() <= 1 and (np.bitwise_count(alignment.cells.compress(mixed, axis=1)) == 2).any()
    )


def zygosity(alignment: Alignment, mask: tuple[int, ...], outgroup: int | None) -> Zygosity:
    """The evidence of the unmasked columns."""
    calls = alignment.calls
    columns = ~is_known(np.bitwise_or.reduce(alignment.cells, axis=0)) & ~alignment.excluded
    if mask:
        columns &= ~np.isin(alignment.positions, mask)
    cells = alignment.cells.compress(columns, axis=1)
    if outgroup is not None:
        cells[outgroup] = MISSING
    cells = cells.compress(~is_known(np.bitwise_or.reduce(cells * (cells < MISSING), axis=0)), axis=1)
    if calls is None:
        return Zygosity.of(cells)
    has_indel = calls.indel_heterozygote not in (None, *mask)
    return Zygosity.of(cells, int(calls.unphased.sum(axis=0)[columns].sum()), int(has_indel))


def ploidy_of_codes(found: Zygosity, declared: Declared) -> int:
    """For an alignment, whose two-base codes may be heterozygotes or doubtful reads."""
    if declared.settled:
        return declared.settled
    if not found.heterozygotes or found.are_rare(3):
        return 1
    if declared.inheritance or found.are_common:
        return 2
    if found.heterozygotes <= _STRAY_CODES or not declared.recombining:
        return 1
    raise InputError(
        f"it is unclear whether the {found.heterozygotes:,} ambiguity codes such as R and Y are "
        f"heterozygotes, or doubtful bases of haploid rows; {_CHOICE}"
    )


def ploidy_of_calls(found: Zygosity, declared: Declared) -> int:
    """For diploid calls, which is how many programs write a haploid locus too."""
    if declared.settled:
        return declared.settled
    if not found.heterozygotes:
        return 2 if found.indels and not found.are_rare(10) else 1
    if found.unphased and not declared.recombining and not found.are_common:
        return 1
    if found.unphased and not declared.inheritance and found.are_rare(10):
        raise InputError(
            f"heterozygotes are too rare for diploids that mate at random ({found.shared:,} where "
            f"{found.expected:,.0f} are expected), as in a haploid locus or in inbred lines; {_CHOICE}"
        )
    return 2


def as_sequences(
    alignment: Alignment, declared: Declared, mask: tuple[int, ...], outgroup: int | None
) -> tuple[Alignment, int]:
    """The alignment with a row for each sequence, and the rows that each given row became."""
    calls = alignment.calls
    if calls is None:
        found = alignment.zygosity
        if found is None and not declared.settled and may_be_diploid(alignment):
            found = zygosity(alignment, mask, outgroup)
        if ploidy_of_codes(found or Zygosity(), declared) == 1:
            return alignment, 1
        note = "Each row was read as two sequences without phase, and codes such as R and Y as heterozygotes."
        doubled = _doubled(alignment, _split_codes(alignment.cells), outgroup)
        return replace(doubled, notes=(*alignment.notes, note)), 2

    mixed = np.bitwise_count(alignment.cells) == 2
    if mask:
        mixed &= ~np.isin(alignment.positions, mask)
    haploid = (calls.pairs[:, 1] == 0) & (alignment.cells < MISSING)
    if haploid.any():
        ploidy = _ploidy_beside_haploids(alignment, declared, mixed, haploid)
    else:
        ploidy = ploidy_of_calls(alignment.zygosity or zygosity(alignment, mask, outgroup), declared)
    if ploidy == 2:
        return _doubled(alignment, calls, outgroup), 2
    notes = alignment.notes
    if mixed.any():
        notes += (
            f"Each sample gives one sequence, so {counted(mixed.sum(), 'mixed call')} (heteroplasmy), "
            f"first in {_first(alignment, mixed)}, cannot be told from an unknown base.",
        )
    elif not haploid.any() and not declared.settled:
        notes += (
            "The calls are diploid but nobody is heterozygous, so each sample gives one sequence. For "
            "two, use --ploidy 2 (in Python, ploidy=2).",
        )
    return replace(alignment, calls=None, notes=notes), 1


def _ploidy_beside_haploids(alignment: Alignment, declared: Declared, mixed: Flags, haploid: Flags) -> int:
    """Where some calls are haploid, a heterozygote is heteroplasmy, or else a female's X."""
    if declared.settled == 1:
        return 1
    is_haploid, is_mixed = haploid.any(axis=1), mixed.any(axis=1)
    if declared.inheritance == "x" and not (is_haploid & is_mixed).any():
        return 2
    if declared.ploidy is None and (not mixed.any() or not declared.recombining):
        return 1
    heterozygote = f", such as a heterozygote ({_first(alignment, mixed)})" if mixed.any() else ""
    raise InputError(
        f"mixed ploidy: a haploid call ({_first(alignment, haploid)}) stands among diploid "
        f"ones{heterozygote}; give --inheritance mitochondrial, y or haploid if those are heteroplasmy, or "
        "x if the haploid samples are males (in Python, inheritance=)"
    )


def _first(alignment: Alignment, cells: Flags) -> str:
    column = int(cells.any(axis=0).argmax())
    return f"sample {alignment.names[cells[:, column].argmax()]}, position {alignment.positions[column]}"


def _split_codes(cells: Alleles) -> Calls:
    mixed = np.bitwise_count(cells) == 2
    last = np.where(mixed, cells & (cells - np.uint8(1)), cells)
    return Calls(np.stack([np.where(mixed, cells ^ last, cells), last], axis=1), mixed)


def _doubled(alignment: Alignment, calls: Calls, outgroup: int | None) -> Alignment:
    """Two rows for each individual. The second has count 0 for a haploid, and for the outgroup."""
    cells = calls.pairs.reshape(2 * len(alignment.names), len(alignment.positions)).copy()
    names = [f"{name}_{copy}" for name in alignment.names for copy in (1, 2)]
    counts = alignment.counts.repeat(2)
    haploid = calls.pairs[:, 1] == 0
    counts[1::2][(haploid & (alignment.cells < MISSING)).any(axis=1)] = 0
    cells[1::2][haploid] = MISSING
    if outgroup is not None:
        cells[2 * outgroup], names[2 * outgroup] = alignment.cells[outgroup], alignment.names[outgroup]
        counts[2 * outgroup + 1] = 0
    labels = alignment.populations and tuple(label for label in alignment.populations for _ in (1, 2))
    return replace(alignment, cells=cells, names=tuple(names), counts=counts, populations=labels, calls=calls)


def lack_of_phase(alignment: Alignment, selection: Selection) -> str | None:
    """Why the sample's haplotypes are unknown, if they are."""
    if (calls := alignment.calls) is None:
        return None
    people = np.unique(selection.rows // 2)
    columns = selection.varies & ~selection.masked
    first, second = calls.pairs.compress(columns, axis=2)[people].transpose(1, 0, 2)
    mixed = np.bitwise_count(first | second) == 2
    unphased = calls.unphased.compress(columns, axis=1)[people] & mixed
    positions, kept = alignment.positions[columns], selection.kept[columns]
    # A phased file may have a few unphased calls in records that are dropped anyway.
    if (mixed & kept).any():
        unphased &= kept

    def name(person: int) -> str:
        return alignment.names[2 * person].removesuffix("_1")

    if unphased.any():
        column = int(unphased.any(axis=0).argmax())
        person = people[unphased[:, column].argmax()]
        return f"an unphased heterozygote (sample {name(person)}, position {positions[column]})"
    changes = defaultdict(list)
    for position, person, label in sorted(calls.phase_sets):
        changes[person].append((position, label))
    for row, person in enumerate(people.tolist()):
        if person in changes:
            starts, labels = zip((-1, "."), *changes[person], strict=True)
            used = np.unique(np.searchsorted(starts, positions[mixed[row]], side="right") - 1)
            if len(sets := list(dict.fromkeys(labels[index] or "." for index in used))) > 1:
                return f"the gap between phase sets (PS {sets[0]} and {sets[1]} of sample {name(person)})"
    return None
