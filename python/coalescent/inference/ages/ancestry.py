"""`ancestry`: the ages of a sample's ancestors and mutations."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from coalescent._util.arrays import Integers
from coalescent._util.checks import positive_number
from coalescent._util.files import PathLike
from coalescent._util.memory import DEFAULT_GB
from coalescent._util.wording import listed
from coalescent.engines.choice import Need, choose_method
from coalescent.engines.methods import Method
from coalescent.engines.options import RunOptions
from coalescent.errors import InputError
from coalescent.inference.ages import chained, weighted
from coalescent.inference.ages.known_history import with_known_size
from coalescent.inference.ages.past import Past, Question
from coalescent.inference.ages.result import Age, Ancestry, LineageAge, MutationAge
from coalescent.inference.clock import Clock, Rate
from coalescent.inference.dating import rate_prior, with_clock
from coalescent.inference.guards import checked_sample
from coalescent.inference.priors import Prior
from coalescent.models.demes_graph import from_demes, is_demes
from coalescent.models.demography import Demography
from coalescent.models.grids import checked_theta
from coalescent.models.model import Model
from coalescent.results.histograms import Histograms
from coalescent.samples.data import sequences_of
from coalescent.samples.sample import Sample


def ancestry(
    sample: Sample | Sequence[Sample],
    theta: float | None = None,
    *,
    growth: float = 0.0,
    fit_growth: bool = False,
    demography: Demography | PathLike | None = None,
    prior: Prior | None = None,
    mutation_rate: Rate | None = None,
    site_mutation_rate: Rate | None = None,
    generation_time: float | None = None,
    inheritance: str | None = None,
    groups: Mapping[str, Iterable[str] | str] | None = None,
    level: float = 0.95,
    correct: bool = True,
    pool: bool = False,
    random_sample: bool = False,
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    max_memory: float = DEFAULT_GB,
    trace: PathLike | None = None,
    force: bool = False,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Ancestry:
    """The posterior of the TMRCA, the mutations' ages and the root.

    Parameters
    ----------
    theta, prior
        θ, or else a frozen ``scipy.stats`` prior over which to integrate; by default the density 1/θ.
    growth, fit_growth, demography
        A known exponential rate per 4N generations, or the choice to integrate over it, or a known history.
        That may be a demes model of one deme, whose years then date the ancestors.
    mutation_rate, site_mutation_rate
        Per year, for the locus or for a site; either adds ages in years. It is a number, a (mean, sd) that is
        taken as log-normal, or a frozen ``scipy.stats`` distribution. With sampling dates it is the prior of
        the clock rate, which is otherwise estimated from them.
    generation_time, inheritance
        In years, and ``"autosomal"``, ``"x"``, ``"mitochondrial"``, ``"y"`` or ``"haploid"``. They add the
        effective size.
    groups
        By name, the sequences whose common ancestor is wanted: a list of their names, or a population's
        label.

    The other options are those of `mle`.
    """
    data = checked_sample(sample, inheritance=inheritance, pool=pool, random_sample=random_sample)
    if len(sequences_of(data)) != 1:
        raise InputError("ancestry takes the sequences of one locus, since each has ancestors of its own")
    if theta is not None and prior is not None:
        raise InputError("give θ or a prior for it, not both")
    level = positive_number("the level", level, below=1)
    data, clock = with_clock(
        data,
        mutation_rate=mutation_rate,
        site_mutation_rate=site_mutation_rate,
        generation_time=generation_time,
    )
    sample = sequences_of(data)[0]
    if clock:
        # A rate per site without a length is refused before the work.
        clock.log_locus_rates(sample.patterns.length, 1.0)
    options = RunOptions.checked(
        method=method,
        draws=draws,
        seconds=seconds,
        standard_error=standard_error,
        max_memory=max_memory,
        correct=correct,
        trace=trace,
        force=force,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    question = Question(
        theta=None if theta is None else checked_theta(theta),
        prior=prior,
        groups=_members(sample, groups or {}),
        in_mutations=clock is not None and not sample.dates,
        rate=rate_prior(sample, clock),
    )
    if is_demes(demography):
        history = from_demes(demography)
        demography, question = history.demography, with_known_size(question, history, sample, clock)
    model = Model.checked(growth=growth, demography=demography, fit_growth=fit_growth)
    return _answer(sample, model, question, clock, level, options)


def _members(sample: Sample, groups: Mapping[str, Iterable[str] | str]) -> dict[str, Integers]:
    """For each group, how many sequences of each row belong to it."""
    if not isinstance(groups, Mapping) or not all(map(np.iterable, groups.values())):
        raise InputError("groups must be a dictionary of lists of names, or of populations' labels")
    members = {}
    for group, given in groups.items():
        labels, wanted = (
            (sample.populations or (), {given}) if isinstance(given, str) else (sample.names, set(given))
        )
        if unknown := sorted(map(str, wanted.difference(labels))):
            raise InputError(f"the group {group!r} names {listed(unknown)}, which the sample does not have")
        members[str(group)] = sample.row_counts * np.array([label in wanted for label in labels])
        if members[str(group)].sum() < 2:
            raise InputError(f"the group {group!r} needs two sequences or more")
    return members


def _answer(
    sample: Sample, model: Model, question: Question, clock: Clock | None, level: float, options: RunOptions
) -> Ancestry:
    method, reasons = choose_method(sample, model, options, Need.AGES)
    if method == "mcmc":
        past = chained.draw_past(sample, model, options, question)
    else:
        past = weighted.draw_past(sample, model, options, question)
    sites, share = past.provenance.data.length, past.provenance.data.analysed_share
    in_generations = past.times.distributions(level)
    years, size = _in_years(past, question, clock)
    in_years = years.distributions(level) if years else [None] * len(in_generations)
    calendar = past.run.calendar if past.run else None
    ages: Iterator[dict[str, Any]] = (
        {"generations": own, "years": age, "date": calendar.date_of(age) if calendar and age else None}
        for own, age in zip(in_generations, in_years, strict=True)
    )
    mutations = [MutationAge(**next(ages), **change._asdict()) for change in past.mutations]
    lineages = tuple(LineageAge(**next(ages), lineages=count) for count in past.lineages)
    groups = {name: Age(**next(ages)) for name in question.groups}
    return Ancestry(
        theta=question.theta,
        theta_posterior=past.theta.distributions(level)[0] if past.prior else None,
        prior=past.prior,
        level=level,
        ess=past.ess,
        tmrca=lineages[0].generations,
        tmrca_years=lineages[0].years,
        tmrca_date=lineages[0].date,
        mutation_ages=tuple(sorted(mutations, key=lambda age: age.position)),
        groups=groups,
        lineages_through_time=lineages,
        roots=past.roots,
        ancestral_states=past.ancestral_states,
        effective_size=size.distributions(level)[0] if size else None,
        size_unit=clock.size_unit if clock else None,
        growth_posterior=past.growth.distributions(level)[0] if past.growth else None,
        _sample=sample,
        _resample=past.resample,
        _log_locus_rates=clock.log_locus_rates(sites, share) if clock else None,
        _years_per_unit=question.years_per_unit,
        _run=past.run,
        _analyse=partial(_answer, sample, model, question, clock, level),
        _provenance=replace(past.provenance, remarks=question.remarks + reasons),
    )


def _in_years(
    past: Past, question: Question, clock: Clock | None
) -> tuple[Histograms | None, Histograms | None]:
    """The times in years and the effective size, as far as dates, a known history or the rate tell them."""
    data = past.provenance.data
    if past.run and past.dated:
        if not (clock and clock.size_unit):
            return past.dated, None
        return past.dated, Histograms.of_draws(
            past.run.draws.scales.reshape(1, -1) / clock.years_per_individual
        )
    if question.years_per_unit:
        return past.times.scaled(math.log(question.years_per_unit)), None
    if clock and past.in_mutations:
        coverage = data.length, data.analysed_share
        return clock.years(past.in_mutations, *coverage), clock.individuals(past.theta, *coverage)
    return None, None
