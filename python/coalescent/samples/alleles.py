"""Data under the infinite-alleles model, where only the number of copies of each allele is seen."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from coalescent._util.checks import whole_number
from coalescent._util.wording import quoted
from coalescent.alignments.alignment import MAX_ROWS, MAX_SEQUENCES
from coalescent.errors import InputError

NOTATION = re.compile(r"\d{1,10}\^\d{1,10}(?:_\d{1,10}\^\d{1,10})*", re.ASCII)


@dataclass(frozen=True, init=False)
class AlleleCounts:
    """The copies of each allele, commonest first.

    It takes a list of counts, or terms ``copies^alleles`` joined by ``_``: ``"1^2_3^1"`` is the counts 1, 1
    and 3. Counts of zero are left out. ``length`` and ``notes`` are passed on to results.
    """

    counts: tuple[int, ...]
    length: int | None
    notes: tuple[str, ...]

    def __init__(
        self, counts: Iterable[int] | str, *, length: int | None = None, notes: tuple[str, ...] = ()
    ) -> None:
        if isinstance(counts, str):
            counts = _parse(counts.strip())
        if not np.iterable(counts):
            raise InputError(f"allele counts must be a list of whole numbers, not {counts!r}")
        numbers = sorted(
            filter(None, (whole_number("an allele's count", count, 0) for count in counts)), reverse=True
        )
        if not 2 <= sum(numbers) <= MAX_SEQUENCES:
            raise InputError(
                f"the counts must add up to between 2 and {MAX_SEQUENCES:,}, not {sum(numbers):,}"
            )
        vars(self).update(counts=tuple(numbers), length=length, notes=notes)

    @property
    def n(self) -> int:
        return sum(self.counts)

    @property
    def num_alleles(self) -> int:
        return len(self.counts)

    def __str__(self) -> str:
        return "_".join(f"{copies}^{alleles}" for copies, alleles in sorted(Counter(self.counts).items()))


def _parse(text: str) -> list[int]:
    if not NOTATION.fullmatch(text):
        raise InputError(
            f"{quoted(text)} is not in the form 1^2_3^1, for two alleles seen once and one seen 3 times"
        )
    terms = [(int(copies), int(alleles)) for copies, alleles in re.findall(r"(\d+)\^(\d+)", text)]
    if sum(alleles for _, alleles in terms) > MAX_ROWS:
        raise InputError(f"there are more than {MAX_ROWS:,} alleles, which is the limit")
    return [copies for copies, alleles in terms for _ in range(alleles)]
