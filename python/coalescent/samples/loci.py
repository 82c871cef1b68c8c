"""Several independent loci that share one θ and one growth rate."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

from coalescent._util.checks import number_between
from coalescent.errors import InputError
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.sample import Sample


@dataclass(frozen=True, init=False, eq=False)
class Loci:
    """Samples from unlinked loci of one population. Locus i has θ times ``rates[i]``.

    By default the rates are the loci's lengths over the first one's where all are known, and otherwise equal.
    """

    samples: tuple[Sample | AlleleCounts, ...]
    rates: tuple[float, ...]
    length: int | None
    notes: tuple[str, ...]

    def __init__(
        self, samples: Sequence[Sample | AlleleCounts], rates: Sequence[float] | None = None
    ) -> None:
        if (
            not isinstance(samples, Sequence)
            or not samples
            or not all(isinstance(each, Sample | AlleleCounts) for each in samples)
        ):
            raise InputError("loci are a list of samples")
        if len({type(each) for each in samples}) > 1:
            raise InputError("all loci must be sequences, or all allele counts")
        if len({each.inheritance for each in samples if isinstance(each, Sample)} - {None}) > 1:
            raise InputError("all loci must have one mode of inheritance, since they share one θ")
        lengths, length, note = (
            [each.length or 0 for each in samples],
            None,
            "θ refers to a locus of relative rate 1.",
        )
        if rates is None and all(lengths):
            rates, length = [each / lengths[0] for each in lengths], lengths[0]
            note = "All loci were taken to have one mutation rate per site; θ refers to the first."
        elif rates is None:
            rates, note = [1.0] * len(samples), "All loci were taken to have one mutation rate."
        if isinstance(rates, str) or not isinstance(rates, Collection):
            raise InputError(f"the rates must be a list of numbers, not {rates!r}")
        if len(rates) != len(samples):
            raise InputError(f"there are {len(samples)} loci but {len(rates)} rates")
        rates = tuple(number_between("a relative rate", rate, 1e-9, 1e9) for rate in rates)
        vars(self).update(samples=tuple(samples), rates=rates, length=length, notes=(note,))

    def _with_samples(self, samples: Sequence[Sample | AlleleCounts]) -> Self:
        loci = copy(self)
        vars(loci).update(samples=tuple(samples))
        return loci

    @property
    def n(self) -> int:
        """The sequences at all loci together."""
        return sum(each.n for each in self.samples)
