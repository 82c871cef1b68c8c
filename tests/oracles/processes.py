"""Slow, obvious answers under migration and multiple mergers."""

import math
import re
from collections import Counter
from functools import cache
from pathlib import Path

import msprime
import numpy as np
from scipy.special import beta

import coalescent as co


def structured_log_likelihood(sample, theta, sizes, migration, names):
    """One dense linear system for the ordered sample, whose lineages are (set of derived sites, deme)."""
    tree, paths = sample.gene_tree, [frozenset()]
    for node, parent in enumerate(tree.parents[1:], 1):
        paths.append(paths[parent] | {node})
    rows = zip(tree.row_nodes, sample.populations, sample.row_counts, strict=True)
    lineages = [(paths[node], names.index(label)) for node, label, count in rows for _ in range(count)]
    orders = math.prod(map(math.factorial, Counter(deme for _, deme in lineages).values()))
    orders /= math.prod(map(math.factorial, Counter(lineages).values()))
    rootings = (
        [(sites ^ root, deme) for sites, deme in lineages] for root in paths[: 1 if tree.rooted else None]
    )
    return math.log(orders * sum(_ordered(each, theta, sizes, migration) for each in rootings))


def _ordered(start, theta, sizes, migration):
    def steps(state):
        for index, (sites, deme) in enumerate(state):
            others = state[:index] + state[index + 1 :]
            yield others.count((sites, deme)) / sizes[deme], others
            if private := sites.difference(*(other for other, _ in others)):
                # The sites that one lineage alone carries go in a fixed order, and any will do.
                yield theta, [*others, (sites - {max(private)}, deme)]
            for destination, rate in enumerate(migration[deme]):
                yield rate, [*others, (sites, destination)]

    def key(state):
        return frozenset(Counter(state).items())

    states, numbers, entries = [start], {key(start): 0}, []
    for row, state in enumerate(states):
        if len(state) == 1:
            entries.append((row, row, 1))
            continue
        counts = Counter(deme for _, deme in state).items()
        entries.append(
            (row, row, sum(n * ((n - 1) / sizes[d] + theta + sum(migration[d])) for d, n in counts))
        )
        for rate, after in steps(state):
            if rate:
                if numbers.setdefault(key(after), len(states)) == len(states):
                    states.append(after)
                entries.append((row, numbers[key(after)], -rate))
    matrix = np.zeros((len(states), len(states)))
    for row, column, value in entries:
        matrix[row, column] += value
    return np.linalg.solve(matrix, [float(len(state) == 1) for state in states])[0]


@cache
def manual_beta_coalescent():
    """The class as the manual prints it."""
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text("utf-8")
    (code,) = (each for each in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "class Beta" in each)
    names = {"np": np, "co": co}
    exec(code, names)
    return names["BetaCoalescent"]


def beta_genealogies(n, alpha, repeats, seed):
    """Trees from msprime, and the generations in our unit of time, in which a pair merges at rate 2."""
    mean_offspring = 1 + 1 / (2 ** (alpha - 1) * (alpha - 1))
    pair_generations = mean_offspring**alpha / (alpha * beta(2 - alpha, alpha))
    model = msprime.BetaCoalescent(alpha=alpha)
    replicates = msprime.sim_ancestry(
        n, ploidy=1, population_size=1, model=model, num_replicates=repeats, random_seed=seed
    )
    return (each.first() for each in replicates), 2 * pair_generations


def mutated(tree, rate, rng):
    """A 0/1 row for each sequence, with one column that never varies."""
    columns = [np.zeros(tree.num_samples(), int)]
    for node in tree.nodes():
        if count := rng.poisson(rate * tree.branch_length(node)):
            columns += count * [np.isin(range(tree.num_samples()), list(tree.samples(node)))]
    return np.column_stack(columns)
