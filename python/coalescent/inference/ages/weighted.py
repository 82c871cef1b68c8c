"""The past under infinite sites, pooled from weighted genealogies that are drawn at several θ."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from coalescent._core import BIN_WIDTH, BINS
from coalescent._util.arrays import Floats, totals
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.importance.requests import AgesRequest, TreesRequest
from coalescent.engines.options import Budget, RunOptions
from coalescent.engines.protocols import Work
from coalescent.inference.ages.past import Change, Past, Question, lineage_counts
from coalescent.inference.ages.roots import describe_roots
from coalescent.inference.priors import Density, ThetaPrior, integrate
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.models.model import Model
from coalescent.results.histograms import Histograms
from coalescent.results.trees import Tree, labelled
from coalescent.samples.sample import Sample

# The error of the curve that gives θ's posterior. Neighbours share their draws, so its shape is far better.
CURVE_ERROR = 0.03
# The θ at which genealogies are drawn lie this many posterior sd apart.
SPACING = 0.8


@dataclass(frozen=True)
class Ages:
    """A histogram for each seen mutation, then for each of the ``levels`` of lineages, then for each group.

    ``in_mutations`` has the ``times`` multiplied by θ, and ``roots`` the probability of each node.
    """

    times: Histograms
    in_mutations: Histograms | None
    levels: list[int]
    roots: Floats
    ess: float
    work: Work


def draw_past(
    sample: Sample,
    model: Model,
    options: RunOptions,
    question: Question,
) -> Past:
    method, tree = choose_engine(sample, model, options, Need.AGES).work.method, sample.gene_tree
    prior, planning, doubts = None, Work(method), tuple[str, ...]()
    if question.theta is None:
        prior = ThetaPrior(question.prior, tree.num_mutations > 0)
        density, planning = _theta_posterior(sample, model, options, prior)
        (thetas, weights), doubts = _quadrature(density), density.doubts
        theta = Histograms.of(density.logs, density.mass)
    else:
        thetas, weights = np.array([question.theta]), np.ones(1)
        theta = Histograms.of(np.log(thetas), weights)
    groups = [totals(tree.row_nodes, rows, len(tree.parents)).tolist() for rows in question.groups.values()]
    drawn = draw_ages(sample, model, options, thetas, weights, groups, question.in_mutations)
    roots, states = describe_roots(sample, drawn.roots)
    sites = zip(sample.gene_tree.positions.tolist(), tree.alleles.tolist(), strict=True)
    work = Work.total([planning.as_setup_for(method), drawn.work])
    return Past(
        times=drawn.times,
        in_mutations=drawn.in_mutations,
        mutations=[
            Change(position, (old, new), node) for node, (position, (old, new)) in enumerate(sites, 1)
        ],
        lineages=drawn.levels,
        theta=theta,
        prior=str(prior) if prior else None,
        roots=roots,
        ancestral_states=states,
        ess=drawn.ess,
        resample=partial(draw_trees, sample, model, options, thetas, weights),
        provenance=Provenance(DataSummary.of(sample), model, options, work, doubts),
    )


def _theta_posterior(
    sample: Sample, model: Model, options: RunOptions, prior: ThetaPrior
) -> tuple[Density, Work]:
    budget = Budget(draws=10_000) if options.budget.is_fixed else Budget(standard_error=CURVE_ERROR)
    engine = choose_engine(
        sample, model, replace(options.fork(0), budget=budget, method="auto"), Need.POSTERIOR
    )
    return integrate(engine, prior), engine.work


def _quadrature(density: Density) -> tuple[Floats, Floats]:
    """A few θ and their weights, which stand for the posterior. They are whole bins apart, so
    histograms line up.
    """
    centre = float(density.mass @ density.logs)
    spread = math.sqrt(density.mass @ (density.logs - centre) ** 2)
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


def draw_ages(
    sample: Sample,
    model: Model,
    options: RunOptions,
    thetas: Floats,
    weights: Floats,
    groups: list[list[int]],
    in_mutations: bool,
) -> Ages:
    tree = sample.gene_tree
    levels = lineage_counts(sample.n)
    origin = -math.log(sample.n * (sample.n + thetas[weights.argmax()] + model.growth)) - 5
    sums: list[Histograms] = []
    chances, inverse_ess, work = np.zeros(len(tree.parents)), 0.0, []
    for index, (theta, weight) in enumerate(zip(thetas.tolist(), weights.tolist(), strict=True)):
        sampled = choose_engine(sample, model, options.fork(index + 1).part(weight), Need.AGES)
        (flat, roots), _, ess = sampled.gather(theta, AgesRequest(tree, levels, groups, origin))
        times = Histograms(origin, flat.reshape(-1, BINS)).trimmed()
        both = [times, times.scaled(math.log(theta))][: 1 + in_mutations]
        sums = (
            [total.plus(weight, more) for total, more in zip(sums, both, strict=True)]
            if sums
            else [replace(each, mass=weight * each.mass) for each in both]
        )
        chances, inverse_ess = chances + weight * roots, inverse_ess + weight**2 / ess
        work.append(sampled.work)

    def finished(total: Histograms) -> Histograms:
        mutations, others = np.split(total.mass, [tree.num_mutations])
        return replace(total, mass=np.vstack([tree.share_in_chains(mutations), others]))

    scaled = finished(sums[1]) if in_mutations else None
    return Ages(finished(sums[0]), scaled, levels, chances, 1 / inverse_ess, Work.total(work))


def draw_trees(
    sample: Sample,
    model: Model,
    options: RunOptions,
    thetas: Floats,
    weights: Floats,
    count: int,
    seed: int,
) -> list[Tree]:
    rng, trees = np.random.default_rng(seed), []
    for index, (theta, wanted) in enumerate(
        zip(thetas.tolist(), rng.multinomial(count, weights).tolist(), strict=True)
    ):
        if wanted:
            # With ten times their number in ESS, few of the trees share a draw.
            budget = (
                options.budget
                if options.budget.is_fixed
                else Budget(standard_error=min(0.03, (10 * wanted) ** -0.5))
            )
            engine = choose_engine(
                sample, model, replace(options, seed=seed, budget=budget).fork(index), Need.AGES
            )
            trees += labelled(
                sample, theta, engine.gather(theta, TreesRequest(sample.gene_tree, wanted)).values, rng
            )
    return [trees[place] for place in rng.permutation(len(trees))]
