"""Ages and whole genealogies, pooled from runs at several θ."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coalescent._core import BINS
from coalescent._util.arrays import Floats
from coalescent.engines import Sampled, Settings
from coalescent.engines.importance.runs import Budget
from coalescent.gene_trees.hidden import HIDDEN, split_roots
from coalescent.inference.correction import Correction
from coalescent.results.histograms import Histograms
from coalescent.results.trees import Tree, labelled
from coalescent.samples.sample import Sample

LEVELS = 40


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
    work: list[dict[str, Any]]


def draw_ages(
    sample: Sample,
    settings: Settings,
    thetas: Floats,
    weights: Floats,
    groups: list[list[int]],
    correction: Correction,
    in_mutations: bool,
) -> Ages:
    tree = sample.gene_tree
    levels = np.unique(np.geomspace(1, sample.n - 1, LEVELS).round().astype(int)).tolist()
    origin = -math.log(sample.n * (sample.n + thetas[weights.argmax()] + settings.growth)) - 5
    sums: list[Histograms] = []
    chances, inverse_ess, work = np.zeros(len(tree.parents)), 0.0, []
    for index, (theta, weight) in enumerate(zip(thetas.tolist(), weights.tolist(), strict=True)):
        sampled = Sampled(sample, replace(settings.fork(index + 1), budget=settings.budget.part(weight)))
        (flat, roots), _, ess = sampled.gather(theta, (tree, levels, groups, origin))
        times = Histograms(origin, flat.reshape(-1, BINS)).trimmed()
        both = [times, times.scaled(math.log(theta))][: 1 + in_mutations]
        sums = (
            [total.plus(weight, more) for total, more in zip(sums, both, strict=True)]
            if sums
            else [replace(each, mass=weight * each.mass) for each in both]
        )
        chances, inverse_ess = chances + weight * roots, inverse_ess + weight**2 / ess
        work.append(sampled.work())

    def finished(total: Histograms) -> Histograms:
        mutations, others = np.split(total.mass, [tree.num_mutations])
        seen = replace(
            total, mass=np.vstack([tree.share_in_chains(mutations)[tree.columns != HIDDEN], others])
        )
        return seen.blurred(correction.age_sd).scaled(math.log(correction.age_factor))

    scaled = finished(sums[1]) if in_mutations else None
    return Ages(finished(sums[0]), scaled, levels, split_roots(tree, chances), 1 / inverse_ess, work)


def draw_trees(
    sample: Sample,
    settings: Settings,
    thetas: Floats,
    weights: Floats,
    correction: Correction,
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
                settings.budget
                if settings.budget.is_fixed
                else Budget(standard_error=min(0.03, (10 * wanted) ** -0.5))
            )
            engine = Sampled(sample, replace(settings, seed=seed, budget=budget).fork(index))
            trees += labelled(sample, theta, engine.gather(theta, (sample.gene_tree, wanted))[0], rng)
    trees = [trees[place] for place in rng.permutation(len(trees))]
    if not correction.hidden_mutations:
        return trees
    factors = correction.age_factor * rng.lognormal(0, correction.age_sd, len(trees))
    return [tree.scaled(factor) for tree, factor in zip(trees, factors.tolist(), strict=True)]
