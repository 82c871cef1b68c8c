"""Slow, obvious answers, and data to try them on."""

import math
from functools import cache

import msprime
import numpy as np
from hypothesis import strategies as st

import coalescent as co

TABLE_1 = {"zeros": -10.091587086610, "unknown": -5.866088403359}
GRIFFITHS_TAVARE = {1: -54.600731678213, 4.5: -43.886777176625, 4.8: -43.855460135143, 10: -46.910520922909}
GRIFFITHS_TAVARE_UNROOTED = -43.088047865373


def rooted_probability(haplotypes, theta):
    """The recursion of Ethier and Griffiths, on pairs of (set of derived sites, count)."""

    @cache
    def p(state):
        counts = dict(state)
        n = sum(counts.values())
        if n == 1:
            return 1.0
        total = 0.0
        for sites, count in counts.items():
            private = sites.difference(*(other for other in counts if other != sites))
            if count > 1:
                total += n * (count - 1) * p(frozenset((counts | {sites: count - 1}).items()))
            elif private:
                rest = {other: k for other, k in counts.items() if other != sites}
                parent = sites - {max(private)}
                rest[parent] = rest.get(parent, 0) + 1
                total += theta * rest[parent] * p(frozenset(rest.items()))
        return total / (n * (n - 1 + theta))

    return p(frozenset(haplotypes))


def root_probabilities(sample, theta):
    """The probability of the sample with each node of its gene tree as the root."""
    tree, paths = sample.gene_tree, [frozenset()]
    for node, parent in enumerate(tree.parents[1:], 1):
        paths.append(paths[parent] | {node})
    rows = [(path, int(count)) for path, count in zip(paths, tree.counts, strict=True) if count]
    roots = paths[:1] if tree.rooted else paths
    return np.array(
        [rooted_probability([(path ^ root, count) for path, count in rows], theta) for root in roots]
    )


def log_likelihood(sample, theta):
    return math.log(root_probabilities(sample, theta).sum())


def simulated(n, theta, seed, growth=0.0, **options):
    """A sample from msprime, in the units of ms."""
    demography = msprime.Demography.isolated_model([0.5], growth_rate=[growth])
    trees = msprime.sim_ancestry(n, ploidy=1, demography=demography, random_seed=seed)
    trees = msprime.sim_mutations(
        trees, rate=theta, discrete_genome=False, model=msprime.BinaryMutationModel(), random_seed=seed
    )
    return co.Sample(np.column_stack([trees.genotype_matrix().T, np.zeros(n, int)]), **options)


def urn_samples(n, theta, repeats, seed):
    """Samples by the urn of Ethier and Griffiths: forwards in time, a lineage splits or mutates."""
    rng, samples = np.random.default_rng(seed), []
    for _ in range(repeats):
        lineages, sites = [(), ()], 0
        while (mutates := rng.random() < theta / (theta + len(lineages) - 1)) or len(lineages) < n:
            chosen = rng.integers(len(lineages))
            if mutates:
                lineages[chosen], sites = (*lineages[chosen], sites), sites + 1
            else:
                lineages.append(lineages[chosen])
        samples.append(co.Sample([[site in lineage for site in range(sites + 1)] for lineage in lineages]))
    return samples


@st.composite
def gene_trees(draw, most_nodes, most_copies):
    """Samples of any shape, with a known or an unknown root."""
    rows = np.eye(draw(st.integers(2, most_nodes)), dtype=int)
    parents = [draw(st.integers(0, node - 1)) for node in range(1, len(rows))]
    for node, parent in enumerate(parents, 1):
        rows[node] |= rows[parent]
    least = [node not in parents or (node == 0 and parents.count(0) == 1) for node in range(len(rows))]
    counts = [draw(st.integers(int(low), most_copies)) for low in least]
    return co.Sample(rows[:, 1:], counts, root=draw(st.sampled_from(["zeros", "unknown"])))


def from_branches(ancestral, branches, **options):
    """Sequences of the ancestral type, and (mutations, count) for each haplotype that descends straight from
    it.
    """
    rows = np.zeros((len(branches) + 1, sum(length for length, _ in branches)), int)
    start = 0
    for row, (length, _) in zip(rows[1:], branches, strict=True):
        row[start : start + length] = 1
        start += length
    return co.Sample(rows, counts=[ancestral, *(count for _, count in branches)], **options)


def assert_standard_normal(scores):
    """Passes 9,998 times in 10,000 if the scores are independent and standard normal."""
    scores = np.asarray(scores)
    assert abs(scores.mean()) < 4 / math.sqrt(scores.size), scores.mean()
    assert abs(scores.std() - 1) < 4 / math.sqrt(2 * scores.size), scores.std()
