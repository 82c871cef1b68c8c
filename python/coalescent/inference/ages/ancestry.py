"""`ancestry`: the ages of a sample's ancestors and mutations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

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
from coalescent.inference.ages.past import Question
from coalescent.inference.ages.result import Age, Ancestry, LineageAge, MutationAge
from coalescent.inference.clock import Clock, Rate
from coalescent.inference.guards import checked_sample
from coalescent.inference.priors import Prior
from coalescent.models.demography import Demography
from coalescent.models.grids import checked_theta
from coalescent.models.model import Model
from coalescent.samples.data import sequences_of
from coalescent.samples.sample import Sample


def ancestry(
    sample: Sample | Sequence[Sample],
    theta: float | None = None,
    *,
    growth: float = 0.0,
    fit_growth: bool = False,
    demography: Demography | None = None,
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
    mutation_rate, site_mutation_rate
        Per year, for the locus or for a site; either adds ages in years. It is a number, a (mean, sd) that is
        taken as log-normal, or a frozen ``scipy.stats`` distribution.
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
    sample = sequences_of(data)[0]
    if theta is not None and prior is not None:
        raise InputError("give θ or a prior for it, not both")
    level = positive_number("the level", level, below=1)
    clock = Clock.checked(
        mutation_rate=mutation_rate,
        site_mutation_rate=site_mutation_rate,
        generation_time=generation_time,
        inheritance=sample.inheritance,
    )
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
        in_mutations=clock is not None,
    )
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
    years = clock.years(past.in_mutations, sites, share) if clock and past.in_mutations else None
    ages = zip(
        in_generations, years.distributions(level) if years else [None] * len(in_generations), strict=True
    )
    mutations = [MutationAge(*next(ages), at, alleles, node) for at, alleles, node in past.mutations]
    lineages = tuple(LineageAge(*next(ages), count) for count in past.lineages)
    groups = {name: Age(*next(ages)) for name in question.groups}
    size = clock.individuals(past.theta, sites, share) if clock else None
    return Ancestry(
        theta=question.theta,
        theta_posterior=past.theta.distributions(level)[0] if past.prior else None,
        prior=past.prior,
        level=level,
        ess=past.ess,
        tmrca=lineages[0].generations,
        tmrca_years=lineages[0].years,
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
        _run=past.run,
        _analyse=partial(_answer, sample, model, question, clock, level),
        _provenance=replace(past.provenance, remarks=reasons),
    )
