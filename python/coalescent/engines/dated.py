"""Sampling dates as the Markov chain takes them, and whether they can tell the clock rate."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.mcmc import (
    Draws,
    FittedGrowth,
    FittedSkyline,
    Locus,
    LogPrior,
    Specification,
    run_chains,
)
from coalescent.engines.options import RunOptions
from coalescent.engines.temporal_signal import signal_p_value
from coalescent.errors import InputError
from coalescent.results.estimates import Calendar
from coalescent.samples.sample import Sample

SIGNAL_P = 0.05
PILOT_DRAWS, PILOT_SHARE = 800, 0.25
# The dates bound the rate from below if all but this share of a pilot's draws are within this factor of
# their median.
STRAY_SHARE, REACH = 0.02, 20
WIDEST_THETA, NEGLIGIBLE_THETA = 1e3, 1e-3

_NO_LOWER_LIMIT = "any slow rate fits them about as well"


def calendar_of(samples: Sequence[Sample]) -> Calendar | None:
    """What the dates of all loci share, if they have any."""
    dates = [sample.dates for sample in samples if sample.dates]
    if not dates:
        return None
    if len(dates) < len(samples):
        raise InputError(
            "some loci have sampling dates that differ and some do not. Give dates for all with --dates "
            "FILE, analyse the loci apart, or ignore the dates with --dates none (in Python, dates=)"
        )
    if len({(each.calendar, each.unit) for each in dates}) > 1:
        raise InputError("the loci's dates must all be on the calendar, or all be ages in one unit")
    oldest, newest = min(each.earliest.min() for each in dates), max(each.latest.max() for each in dates)
    return Calendar(float(oldest), float(newest), dates[0].calendar, dates[0].unit)


def tip_ages(sample: Sample, calendar: Calendar | None) -> Floats | None:
    if calendar is None or sample.dates is None:
        return None
    bounds = np.column_stack([sample.dates.latest, sample.dates.earliest])
    return np.repeat(calendar.newest - bounds, sample.row_counts, axis=0)


def estimable_clock(
    samples: Sequence[Sample], loci: Sequence[Locus], specification: Specification, options: RunOptions
) -> LogPrior:
    """The prior 1/rate, from well below what the dates allow. Raises if they allow any slow rate.

    As the rate falls to 0 the likelihood levels off at that of contemporaries, so 1/rate needs a lower bound.
    The shuffling test comes first, because a history that fits badly can make the chain see a rate in dates
    that mean nothing.
    """
    p = signal_p_value([(sample, sample.dates) for sample in samples if sample.dates])
    if p > SIGNAL_P:
        _ask_for_a_rate(f"later sequences are no further from the root than with shuffled dates, p = {p:.2g}")
    is_unknown = isinstance(specification.demography, FittedSkyline)
    pilot = run_chains(
        loci,
        replace(specification, demography=FittedGrowth()) if is_unknown else specification,
        seed=options.fork(1).seed,
        threads=options.threads,
        draws=PILOT_DRAWS,
        seconds=options.budget.part(PILOT_SHARE).seconds,
    )
    slow, median = np.quantile(pilot.trace["clock_rate"], [STRAY_SHARE, 0.5])
    if slow < median / REACH:
        _ask_for_a_rate(_NO_LOWER_LIMIT)
    widest = specification.clock_prior(max(locus.ages.max() for locus in loci if locus.ages is not None))
    return LogPrior(math.log(median / REACH), widest.high)


def check_clock(draws: Draws, prior: LogPrior) -> None:
    """Raises if the whole run reached the lower bound of `estimable_clock`, which its pilot may miss."""
    if np.quantile(draws.trace["clock_rate"], STRAY_SHARE) < 2 * math.exp(prior.low):
        _ask_for_a_rate(_NO_LOWER_LIMIT)


def allows_no_diversity(draws: Draws) -> bool:
    """Whether θ drifted towards 0, as it may when each dated sequence could be the ancestor of the next.

    There is then no posterior under the prior 1/θ.
    """
    least, most = np.quantile(draws.trace["theta"], [STRAY_SHARE, 1])
    is_flat = not np.ptp(draws.theta_prior.log_densities)
    return draws.is_dated and is_flat and bool(least < min(most / WIDEST_THETA, NEGLIGIBLE_THETA))


def _ask_for_a_rate(reason: str) -> NoReturn:
    raise InputError(
        f"the sampling dates carry too little signal about the clock rate ({reason}). Give the rate with "
        "--site-mutation-rate or --mutation-rate or, if the dates span too short a time to matter, ignore "
        'them with --dates none (in Python, site_mutation_rate=, mutation_rate= or dates="none")'
    )
