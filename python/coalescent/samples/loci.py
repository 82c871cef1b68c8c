"""Several independent loci that share one θ and one growth rate."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from coalescent._util.checks import number_between
from coalescent.alignments.patterns import Patterns
from coalescent.alignments.tallies import Tally
from coalescent.errors import InputError
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.sample import Sample

View = Sample | AlleleCounts | Patterns | Tally


class Scaling(NamedTuple):
    """Each locus's relative rate, the sites to which θ then refers, and the note that says so."""

    rates: tuple[float, ...]
    length: int | None
    notes: tuple[str, ...]


@dataclass(frozen=True, init=False, eq=False)
class Loci:
    """Samples from unlinked loci of one population. Locus i has θ times ``rates[i]``.

    By default the rates are the loci's lengths over the first one's where all are known, and otherwise equal.
    """

    samples: tuple[Sample | AlleleCounts, ...]
    given_rates: tuple[float, ...] | None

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
        vars(self).update(samples=tuple(samples), given_rates=_checked_rates(rates, len(samples)))

    def scaled(self, views: Sequence[View]) -> Scaling:
        """The rates of the sites that these views of the loci analyse."""
        lengths = [view.length or 0 for view in views]
        if self.given_rates is None and all(lengths):
            rates = tuple(length / lengths[0] for length in lengths)
            return Scaling(rates, lengths[0], (shared_rate_note(by_length=True),))
        shares = [1.0 if isinstance(view, AlleleCounts) else view.analysed_share for view in views]
        if self.given_rates is None:
            return Scaling(tuple(shares), None, (shared_rate_note(by_length=False),))
        rates = tuple(rate * share for rate, share in zip(self.given_rates, shares, strict=True))
        return Scaling(rates, None, ("θ refers to a locus of relative rate 1.",))

    @cached_property
    def _scaling(self) -> Scaling:
        return self.scaled(self.samples)

    @property
    def rates(self) -> tuple[float, ...]:
        """Of the sites that the infinite-sites model analyses."""
        return self._scaling.rates

    @property
    def length(self) -> int | None:
        """The sites that θ refers to under infinite sites, where the rates come from lengths."""
        return self._scaling.length

    @property
    def notes(self) -> tuple[str, ...]:
        return self._scaling.notes

    @property
    def n(self) -> int:
        """The sequences at all loci together."""
        return sum(each.n for each in self.samples)


def shared_rate_note(*, by_length: bool) -> str:
    if by_length:
        return "All loci were taken to have one mutation rate per site; θ refers to the first."
    return "All loci were taken to have one mutation rate."


def _checked_rates(rates: Sequence[float] | None, loci: int) -> tuple[float, ...] | None:
    if rates is None:
        return None
    if isinstance(rates, str) or not isinstance(rates, Collection):
        raise InputError(f"the rates must be a list of numbers, not {rates!r}")
    if len(rates) != loci:
        raise InputError(f"there are {loci} loci but {len(rates)} rates")
    return tuple(number_between("a relative rate", rate, 1e-9, 1e9) for rate in rates)
