"""`skyline`: the population's size through time."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coalescent._util.checks import positive_number
from coalescent._util.files import PathLike
from coalescent.alignments.tallies import Tally
from coalescent.engines.choice import Need, choose_method
from coalescent.engines.finite_sites import Run, chain_loci, run_specified
from coalescent.engines.mcmc import FittedSkyline, Specification
from coalescent.engines.methods import Method
from coalescent.engines.options import RunOptions
from coalescent.errors import InputError
from coalescent.inference.clock import Clock, Rate
from coalescent.inference.dating import analysed_sites, rate_prior, with_clock
from coalescent.inference.guards import checked_source
from coalescent.inference.history.changes import CONVINCING_FACTOR, CONVINCING_P, bayes_factor, changes_in
from coalescent.inference.history.curves import Curves
from coalescent.inference.history.result import Band, SkylineFit
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.inference.spectrum import SpectrumHistory, spectrum_history
from coalescent.models.model import Model
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample


def skyline(
    sample: Sample | Loci | Sequence[Sample] | Sequence[Tally],
    *,
    mutation_rate: Rate | None = None,
    site_mutation_rate: Rate | None = None,
    generation_time: float | None = None,
    inheritance: str | None = None,
    level: float = 0.95,
    pool: bool = False,
    random_sample: bool = False,
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    trace: PathLike | None = None,
    force: bool = False,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> SkylineFit:
    """The population's size through time with its band, and whether, when and by how much it changed.

    Parameters
    ----------
    sample
        One locus, several that share one history, or the tallies of a whole genome.
    mutation_rate, site_mutation_rate, generation_time
        As for `ancestry`. A rate or sampling dates give times in years, and a generation time with the
        inheritance then gives sizes in individuals.
    method
        ``"mcmc"``, or ``"spectrum"`` for loci that recombine or lack phase. By default the data decide.

    The other options are those of `mle`.
    """
    level = positive_number("the level", level, below=1)
    options = RunOptions.checked(
        method=method,
        draws=draws,
        seconds=seconds,
        trace=trace,
        force=force,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    data, clock = with_clock(
        checked_source(sample, inheritance=inheritance, pool=pool, random_sample=random_sample),
        mutation_rate=mutation_rate,
        site_mutation_rate=site_mutation_rate,
        generation_time=generation_time,
        inheritance=inheritance,
    )
    method, reasons = choose_method(data, Model(), options, Need.HISTORY)
    found: Run | SpectrumHistory
    if method == "spectrum" or isinstance(data, Sequence):
        assert not isinstance(data, AlleleCounts), "choose_method refuses these"
        found = spectrum_history(data, options)
        provenance = found.provenance
    else:
        found = _run(data, clock, options)
        provenance = Provenance(DataSummary.of_run(data, found), Model(), options, found.work)
    return _described(found, replace(provenance, remarks=reasons + provenance.remarks), clock, level)


def _run(data: Data | Loci, clock: Clock | None, options: RunOptions) -> Run:
    loci = chain_loci(data)
    if not any(locus.native.changes for locus in loci):
        raise InputError("data without variation say nothing about the population's history")
    if clock:
        # A rate per site without a length is refused before the work.
        clock.log_locus_rates(*analysed_sites(data))
    return run_specified(data, loci, Specification(FittedSkyline()), options, rate=rate_prior(data, clock))


def _described(
    found: Run | SpectrumHistory, provenance: Provenance, clock: Clock | None, level: float
) -> SkylineFit:
    sites, run = provenance.data.length, found if isinstance(found, Run) else None
    if isinstance(found, Run):
        curves, factor, p_value = Curves.of_run(found), bayes_factor(found.draws), None
        changed = factor >= CONVINCING_FACTOR
        if changed and not any(change.is_clear for change in changes_in(curves, level, None)):
            # In a star-like genealogy, the small size that shaped it shows only at the root.
            curves = Curves.of_run(found, younger_roots=0.5)
    else:
        curves, factor, p_value = Curves.of_spectrum(found), None, found.p_value
        changed = found.p_value <= CONVINCING_P
    dates, unit = run.calendar if run else None, "mutations per locus"
    if dates:
        unit = dates.unit
    elif clock:
        curves, unit = curves.at_rates(clock.log_locus_rates(sites, provenance.data.analysed_share)), "years"
    elif sites:
        curves, unit = curves.at_rates(np.array([math.log(sites)])), "substitutions per site"
    thetas, sizes = curves.at_times(), None
    if clock and clock.size_unit:
        sizes = Band.of(thetas / (curves.rates[:, None] * clock.years_per_individual), level)
    return SkylineFit(
        times=curves.times,
        unit=unit,
        calendar_times=dates.newest - curves.times if dates else None,
        theta=Band.of(thetas, level),
        theta_per_site=Band.of(thetas / sites, level) if sites else None,
        effective_size=sizes,
        size_unit=clock.size_unit if clock else None,
        level=level,
        changed=changed,
        bayes_factor=factor,
        p_value=p_value,
        changes=changes_in(curves, level, dates) if changed else (),
        spectrum=None if isinstance(found, Run) else found.spectrum,
        _curves=curves,
        _generation_years=clock.generation_years if clock else None,
        _run=run,
        _provenance=provenance,
    )
