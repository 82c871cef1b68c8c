"""`migration`: the sizes of several populations, the gene flow between them, and when two of them parted."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from coalescent._util.checks import positive_number, truth
from coalescent._util.files import PathLike
from coalescent._util.wording import listed
from coalescent.engines.finite_sites import chain_loci, write_trace
from coalescent.engines.migration.chains import run_structured
from coalescent.engines.migration.patterns import Pattern
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import Work
from coalescent.engines.recombination import require_one_genealogy
from coalescent.errors import ConflictError, InputError
from coalescent.inference.clock import Rate
from coalescent.inference.dating import with_clock
from coalescent.inference.guards import checked_sample
from coalescent.inference.migration.priors import (
    checked_priors,
)
from coalescent.inference.migration.result import Migration
from coalescent.inference.migration.summariser import Summariser
from coalescent.inference.priors import Prior
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.models.model import Model, Mutation
from coalescent.samples.data import Data, each_locus, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample


def migration(
    sample: Sample | Sequence[Sample] | Loci,
    *,
    pattern: str = "auto",
    zero: Iterable[tuple[str, str]] = (),
    population_order: Sequence[str] | None = None,
    equal_sizes: bool = False,
    split: bool = False,
    theta_prior: Prior | None = None,
    migration_prior: Prior | None = None,
    split_prior: Prior | None = None,
    mutation_rate: Rate | None = None,
    site_mutation_rate: Rate | None = None,
    generation_time: float | None = None,
    inheritance: str | None = None,
    level: float = 0.95,
    random_sample: bool = False,
    draws: int | None = None,
    seconds: float | None = None,
    trace: PathLike | None = None,
    force: bool = False,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Migration:
    """Each population's θ and the migration between them, from loci that do not recombine.

    Parameters
    ----------
    pattern
        ``"full"`` has a 4Nm for each direction, ``"symmetric"`` one for each pair, and ``"island"`` one for
        all. ``"stepping-stone"`` has one between neighbours in a line, and ``"none"`` is for a split without
        gene flow. By default two populations get the full pattern, and more get what their loci can bear.
    zero
        Routes without migration, each as (source, destination), forwards in time.
    population_order
        The labels in order, as for a line of stepping stones. One that the data lack is unsampled.
    equal_sizes
        Whether all populations of today share one θ.
    split
        Whether two populations parted from one, at a time to be estimated.
    theta_prior, migration_prior, split_prior
        Frozen ``scipy.stats`` distributions for each θ, each 4Nm, and the split in mutations per locus.

    The other options are those of `ancestry`.
    """
    data = checked_sample(sample, inheritance=inheritance, pool=True, random_sample=random_sample)
    samples = sequences_of(data)
    labels = _labels(data, population_order)
    plan = Pattern.checked(
        pattern,
        labels,
        len(samples),
        zero=zero,
        equal_sizes=truth("equal_sizes", equal_sizes),
        split=truth("split", split),
    )
    if split_prior is not None and not split:
        raise InputError("a prior for the split needs --split (in Python, split=True)")
    level = positive_number("the level", level, below=1)
    inheritance = next((each.inheritance for each in samples if each.inheritance), None)
    _, clock = with_clock(
        data,
        mutation_rate=mutation_rate,
        site_mutation_rate=site_mutation_rate,
        generation_time=generation_time,
        inheritance=inheritance,
    )
    if clock:
        # A rate per site without a length is refused before the work.
        views = [each.patterns for each in samples]
        clock.log_locus_rates((data.scaled(views) if isinstance(data, Loci) else views[0]).length, 1.0)
    options = RunOptions.checked(
        method="mcmc",
        draws=draws,
        seconds=seconds,
        trace=trace,
        force=force,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    remarks = _require_one_genealogy(data) + _remarks(plan, pattern, samples)
    loci = chain_loci(data)
    demes = [np.array([labels.index(label) for label in each.populations or ()]) for each in samples]
    priors = checked_priors(loci, demes, plan, theta=theta_prior, flow=migration_prior, split=split_prior)
    drawn = run_structured(loci, demes, plan, {kind: each.table for kind, each in priors.items()}, options)
    doubts = tuple(f"The result is unreliable. {doubt}" for doubt in drawn.doubts)
    provenance = Provenance(
        replace(DataSummary.of_trees(data, loci, drawn.trees), inheritance=inheritance),
        Model(mutation=Mutation.HKY),
        options,
        Work("mcmc", drawn.sweeps, drawn.seconds, doubts=doubts),
        remarks=remarks,
    )
    result = Summariser(drawn, plan, priors, clock, level, provenance).result()
    if trace is not None:
        write_trace(trace, drawn.recorded.stride * np.arange(drawn.recorded.thetas.shape[-1]), result.trace)
    return result


def _labels(data: Data | Loci, order: Sequence[str] | None) -> list[str]:
    def sampled(locus: Data) -> list[str]:
        if not isinstance(locus, Sample):
            raise InputError("migration needs sequences, not counts of alleles")
        if not locus.populations:
            raise InputError(
                "the data have no population labels; give them with --population-map (in Python, "
                "population_map=)"
            )
        if locus.dates:
            raise InputError(
                "migration cannot use sampling dates; if they span too little time to matter, ignore them "
                "with --dates none (in Python, dates='none')"
            )
        return list(locus.population_sizes)

    labels = list(dict.fromkeys(label for own in each_locus(data, sampled) for label in own))
    if len(labels) < 2:
        raise InputError(
            f"migration needs samples from two populations or more, but all are from {labels[0]}"
        )
    if order is None:
        return labels
    if (
        not isinstance(order, list | tuple)
        or not all(isinstance(each, str) for each in order)
        or len(set(order)) < len(order)
    ):
        raise InputError(f"the order of the populations must be a list of different labels, not {order!r}")
    if missing := [label for label in labels if label not in order]:
        raise InputError(f"the order of the populations leaves out {listed(missing)}")
    return list(order)


def _require_one_genealogy(data: Data | Loci) -> tuple[str, ...]:
    try:
        return require_one_genealogy(data, "estimate of migration from one").notes
    except ConflictError as error:
        raise ConflictError(
            f"{error}. For migration at loci that recombine, 'coalescent abc example --study migration' "
            "writes a ready study"
        ) from None


def _remarks(plan: Pattern, asked: str, samples: Sequence[Sample]) -> tuple[str, ...]:
    remarks = []
    if asked == "auto" and plan.name != "full":
        remarks.append(
            f"So few loci cannot tell all rates apart, so the {plan.name} pattern was fitted; --pattern "
            "(pattern=) chooses another."
        )
    if plan.name == "stepping-stone":
        remarks.append(
            f"The stepping stones lie in the order {listed(plan.populations, 32)}; --population-order "
            "(population_order=) changes it."
        )
    if ghosts := [
        label for label in plan.populations if not any(label in each.population_sizes for each in samples)
    ]:
        remarks.append(
            f"The data have no sequence from {listed(ghosts)}, which the model holds as unsampled."
        )
    return tuple(remarks)
