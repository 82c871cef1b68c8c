"""`ancestry`: the ages of a sample's ancestors and mutations."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from coalescent._core import BIN_WIDTH
from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent._util.memory import DEFAULT_GB
from coalescent._util.wording import listed
from coalescent.engines import Settings, choose_engine, record
from coalescent.engines.base import total_work
from coalescent.engines.importance.proposals import Method
from coalescent.engines.importance.runs import Budget
from coalescent.errors import InputError
from coalescent.inference.ages.clock import Clock, Rate
from coalescent.inference.ages.draws import draw_ages, draw_trees
from coalescent.inference.ages.result import Age, Ancestry, LineageAge, MutationAge
from coalescent.inference.ages.roots import describe_roots
from coalescent.inference.bayes import NODES, Density, Prior, integrate
from coalescent.inference.correction import Correction, corrected
from coalescent.models.grids import checked_theta
from coalescent.results.histograms import Histograms
from coalescent.samples.sample import Sample

# The error of the curve from which θ's posterior comes. Neighbours share their draws, so its shape is far
# better.
CURVE_ERROR = 0.03
# The θ at which genealogies are drawn lie this many posterior sd apart.
SPACING = 0.8


def ancestry(
    sample: Sample,
    theta: float | None = None,
    *,
    growth: float = 0.0,
    prior: Prior | None = None,
    mutation_rate: Rate | None = None,
    site_mutation_rate: Rate | None = None,
    generation_time: float | None = None,
    inheritance: str | None = None,
    groups: Mapping[str, Iterable[str] | str] | None = None,
    level: float = 0.95,
    correct: bool = True,
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Ancestry:
    """The posterior of the TMRCA, the mutations' ages and the root.

    Parameters
    ----------
    theta, prior
        θ, or else a frozen ``scipy.stats`` prior over which to integrate; by default the density 1/θ.
    growth
        The exponential growth rate, per 4N generations.
    mutation_rate, site_mutation_rate
        Per year, for the locus or for a site; either adds ages in years. It is a number, a (mean, sd) that is
        taken as log-normal, or a frozen ``scipy.stats`` distribution.
    generation_time, inheritance
        In years, and ``"autosomal"``, ``"x"``, ``"mitochondrial"``, ``"y"`` or ``"haploid"``. They add the
        effective size.
    groups
        By name, the sequences whose common ancestor is wanted: a list of their names, or a population's
        label.
    correct
        Whether to allow for hidden mutations where sites were split.

    The other options are those of `likelihood`.
    """
    if not isinstance(sample, Sample):
        raise InputError(f"ancestry needs one Sample, such as read() returns, not a {type(sample).__name__}")
    if method == "exact":
        raise InputError("ages come from drawn genealogies, so the method cannot be 'exact'")
    if theta is not None and prior is not None:
        raise InputError("give θ or a prior for it, not both")
    level = positive_number("the level", level, below=1)
    clock = Clock.checked(mutation_rate, site_mutation_rate, sample.length, generation_time, inheritance)
    settings = Settings.checked(
        method, draws, seconds, standard_error, DEFAULT_GB, random_seed, num_threads, growth
    )
    named = {name: given if isinstance(given, str) else list(given) for name, given in (groups or {}).items()}
    question = _Question(sample, None if theta is None else checked_theta(theta), prior, clock, named, level)
    return corrected(question.answer, sample, settings, "ages", correct)


@dataclass(frozen=True)
class _Question:
    sample: Sample
    theta: float | None
    prior: Prior | None
    clock: Clock | None
    groups: Mapping[str, Iterable[str] | str]
    level: float

    def answer(self, whole: Sample, settings: Settings, correction: Correction) -> Ancestry:
        """``whole`` is the sample with any hidden mutations."""
        sample, clock, level = self.sample, self.clock, self.level
        members = {str(name): _members(whole, name, given) for name, given in self.groups.items()}
        if self.theta is None:
            density, work = _theta_posterior(whole, settings, self.prior, correction)
            (thetas, weights), planning = _quadrature(density, settings.aside), [work]
        else:
            density, thetas, weights, planning = None, np.array([self.theta]), np.ones(1), []
        drawn = draw_ages(whole, settings, thetas, weights, list(members.values()), correction, bool(clock))

        in_generations = drawn.times.distributions(level)
        years = clock.years(drawn.in_mutations) if clock and drawn.in_mutations else None
        in_years = years.distributions(level) if years else [None] * len(in_generations)
        ages, tree = zip(in_generations, in_years, strict=True), sample.gene_tree
        sites = zip(tree.positions.tolist(), tree.alleles.tolist(), strict=True)
        mutations = [MutationAge(*next(ages), at, (a, b), node) for node, (at, (a, b)) in enumerate(sites, 1)]
        lineages = tuple(LineageAge(*next(ages), count) for count in drawn.levels)
        of_theta = Histograms.of(
            *((np.log(thetas), weights) if density is None else (density.logs, density.mass))
        )
        size = (
            clock.years(of_theta).scaled(math.log(clock.size_factor)) if clock and clock.size_factor else None
        )
        roots, states = describe_roots(sample, drawn.roots)
        work = total_work(planning + drawn.work) | {
            "method": drawn.work[0]["method"],
            "random_seed": settings.seed,
        }
        return Ancestry(
            theta=self.theta,
            theta_posterior=of_theta.distributions(level)[0] if density else None,
            prior=density.prior if density else None,
            level=level,
            ess=drawn.ess,
            tmrca=lineages[0].generations,
            tmrca_years=lineages[0].years,
            mutation_ages=tuple(sorted(mutations, key=lambda age: age.position)),
            groups={name: Age(*next(ages)) for name in members},
            lineages_through_time=lineages,
            roots=roots,
            ancestral_states=states,
            effective_size=size.distributions(level)[0] if size else None,
            size_unit=clock.counted if clock else None,
            _sample=sample,
            _resample=partial(draw_trees, whole, settings, thetas, weights, correction),
            **record(sample, work),
        )


def _theta_posterior(
    sample: Sample, settings: Settings, prior: Prior | None, correction: Correction
) -> tuple[Density, dict[str, Any]]:
    """With the work for it, which counts as set-up."""
    budget = Budget(draws=10_000) if settings.budget.is_fixed else Budget(standard_error=CURVE_ERROR)
    budget = budget.part(1 / 4) if settings.aside else budget
    engine = choose_engine(
        sample, replace(settings.fork(0), budget=budget, method="auto"), np.ones(2 * NODES)
    )
    density, work = integrate(sample, engine, prior, correction.theta_sd), engine.work()
    return density, work | {
        "draws": 0,
        "seconds": 0.0,
        "setup_seconds": work["seconds"] + work["setup_seconds"],
    }


def _members(sample: Sample, group: str, given: Iterable[str] | str) -> list[int]:
    """The group's sequences at each node of the gene tree."""
    labels, wanted = (
        (sample.populations or (), {given}) if isinstance(given, str) else (sample.names, set(given))
    )
    if unknown := sorted(wanted.difference(labels)):
        raise InputError(f"the group {group!r} names {listed(unknown)}, which the sample does not have")
    counts = sample.row_counts * np.array([label in wanted for label in labels])
    if counts.sum() < 2:
        raise InputError(f"the group {group!r} needs two sequences or more")
    return np.bincount(sample.gene_tree.row_nodes, counts, len(sample.gene_tree.parents)).astype(int).tolist()  # type: ignore[no-any-return]


def _quadrature(density: Density, coarse: bool) -> tuple[Floats, Floats]:
    """A few θ and their weights, which stand for the posterior. They are whole bins apart, so
    histograms line up.
    """
    centre = float(density.mass @ density.logs)
    spread = math.sqrt(density.mass @ (density.logs - centre) ** 2)
    if coarse:
        # Gauss and Hermite's three points.
        step = BIN_WIDTH * max(1, round(math.sqrt(3) * spread / BIN_WIDTH))
        return np.exp(centre + step * np.arange(-1, 2)), np.array([1, 4, 1]) / 6
    step = BIN_WIDTH * max(1, round(min(SPACING * spread, 0.6) / BIN_WIDTH))
    places = (density.logs - centre) / step
    nodes = np.arange(math.floor(places[0]) - 1, math.ceil(places[-1]) + 2)
    # Cubic interpolation's weights keep the moments of ln θ, where rounding to the nearest would widen it.
    gaps = np.abs(places - nodes[:, None])
    weights = (
        np.where(
            gaps < 1,
            (1 - gaps) * (1 + gaps) * (2 - gaps) / 2,
            np.where(gaps < 2, (1 - gaps) * (2 - gaps) * (3 - gaps) / 6, 0),
        )
        @ density.mass
    )
    kept = weights > 5e-4
    return np.exp(centre + step * nodes[kept]), weights[kept] / weights[kept].sum()
