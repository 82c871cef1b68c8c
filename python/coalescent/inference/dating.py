"""What every estimate does about sampling dates before the chain runs, and says of them afterwards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from coalescent._util.digits import significant
from coalescent.alignments.dates import Dates, written_dates
from coalescent.alignments.tallies import Tally
from coalescent.engines.dated import SIGNAL_P, calendar_of, estimable_clock
from coalescent.engines.finite_sites import Run, chain_loci
from coalescent.engines.mcmc import LogPrior, Specification
from coalescent.engines.options import RunOptions
from coalescent.engines.temporal_signal import mean_differences, signal_p_value
from coalescent.errors import InputError, UnreliableError
from coalescent.inference.clock import Clock, Rate
from coalescent.results.estimates import Calendar, Estimate
from coalescent.samples.data import Data, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

Source = TypeVar("Source", bound=Data | Loci | Sequence[Tally])

CLEAR_P = 0.01
# Dates matter if the mutations that a lineage gains between them are this share of those between two
# sequences.
MATERIAL_SHARE = 0.02


def with_clock(
    data: Source,
    *,
    mutation_rate: Rate | None = None,
    site_mutation_rate: Rate | None = None,
    generation_time: float | None = None,
    inheritance: str | None = None,
) -> tuple[Source | Sample | Loci, Clock | None]:
    """The data, with their dates in years if that can be, and the clock that these keywords describe."""
    samples = [] if isinstance(data, Sequence) else sequences_of(data)
    calendar = calendar_of(samples)
    # One population may be too small to show the signal that all of them show together.
    wholes = [each.whole for each in samples if each.dates_in_names and not calendar]
    named = [(each, each.dates_in_names) for each in wholes if each.dates_in_names]
    p = signal_p_value(named) if named else 1.0
    if p <= CLEAR_P or (p <= SIGNAL_P and _would_tell_a_rate(named[0][0])):
        _refuse_names(named[0][1], f"later sequences lie further from the root (p = {p:.1g})")
    clock = Clock.checked(
        mutation_rate=mutation_rate,
        site_mutation_rate=site_mutation_rate,
        generation_time=generation_time,
        inheritance=next((each.inheritance for each in samples if each.inheritance), inheritance),
        is_dated=calendar is not None,
    )
    if clock and named:
        _weigh_names(*named[0], clock)
    if clock and calendar and calendar.unit != "years" and isinstance(data, Sample | Loci):
        return _in_years(data, calendar.unit, clock), clock
    return data, clock


def _would_tell_a_rate(sample: Sample) -> bool:
    """A weak signal is often chance, so a short run of the chain must bear it out."""
    try:
        dated = sample.with_options(dates="names")
        estimable_clock(
            [dated], chain_loci(dated), Specification(), RunOptions.checked(random_seed=1, num_threads=1)
        )
    except (InputError, UnreliableError):
        return False
    return True


def _weigh_names(sample: Sample, dates: Dates, clock: Clock) -> None:
    rates = clock.log_locus_rates(sample.patterns.length, sample.patterns.analysed_share)
    gained = math.exp(np.median(rates)) * np.ptp(dates.middle)
    if gained > MATERIAL_SHARE * max(mean_differences(sample), 1):
        _refuse_names(dates, f"at this rate a lineage gains {significant(gained, 2)} mutations in that time")


def _refuse_names(dates: Dates, reason: str) -> None:
    raise InputError(
        f"the names seem to end in sampling dates, from {dates.span}, and {reason}. Taken for "
        "contemporaries, the sequences would give wrong ages and false growth. Use the dates with --dates "
        "names or, if they are not sampling dates, say so with --dates none (in Python, dates=)"
    )


def _in_years(data: Sample | Loci, unit: str, clock: Clock) -> Sample | Loci:
    """Dates in any other unit than generations keep it, and a rate is then per that unit."""
    years = clock.generation_years
    if unit != "generations" and years is None:
        return data
    if unit != "generations":
        raise InputError(
            f"the dates are in the unit {unit!r}, which a generation time cannot turn into years"
        )
    if years is None:
        raise InputError(
            "the dates are in generations and the rate is per year, so give --generation-time (in Python, "
            "generation_time=), which is 1 if the rate is per generation"
        )

    def converted(sample: Sample) -> Sample:
        assert sample.dates is not None
        ages = -years * np.column_stack([sample.dates.latest, sample.dates.earliest])
        texts = written_dates([(young, old) for young, old in ages.tolist()], forwards=False)
        return sample.with_options(dates=dict(zip(sample.names, texts, strict=True)))

    loci = [converted(each) for each in sequences_of(data)]
    return Loci(loci, data.given_rates) if isinstance(data, Loci) else loci[0]


def analysed_sites(data: Data | Loci) -> tuple[int | None, float]:
    """The sites to which the chain's θ refers, if they are known, and their share of their locus."""
    views = [each.patterns for each in sequences_of(data)]
    if isinstance(data, Loci) and data.scaled(views).length is None:
        return None, 1.0
    return views[0].length, views[0].analysed_share


def rate_prior(data: Data | Loci | Sequence[Tally], clock: Clock | None) -> LogPrior | None:
    """For dated sequences, what the user gave of the rate of those sites."""
    if clock is None or isinstance(data, Sequence) or not any(each.dates for each in sequences_of(data)):
        return None
    return clock.locus_prior(*analysed_sites(data))


@dataclass(frozen=True)
class Timing:
    """The ``dates`` of a run, and its clock rate per site and for the locus, in their unit.

    The rate per site is None where the length is unknown.
    """

    dates: Calendar
    clock_rate: Estimate | None
    locus_clock_rate: Estimate

    @classmethod
    def of(cls, run: Run | None, sites: int | None, level: float) -> Self | None:
        if run is None or run.calendar is None:
            return None
        per_site = Estimate.of(run.locus_rates / sites, level) if sites else None
        return cls(run.calendar, per_site, Estimate.of(run.locus_rates, level))

    def text(self, level: float) -> str:
        rate, per = self.clock_rate or self.locus_clock_rate, "site" if self.clock_rate else "locus"
        unit = f" per {per} per {'year' if self.dates.unit == 'years' else 'unit of the dates'}"
        if not rate.sd:
            return f"clock rate {significant(rate.median)}{unit}, as given"
        return f"clock rate {rate.text(unit, level)}"
