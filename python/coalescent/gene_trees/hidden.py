"""The mutations that parsimony cannot see: how many each edge of a split tree has, and the tree with them."""

from dataclasses import replace

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats, totals
from coalescent.gene_trees.gene_tree import GeneTree

# Saturated edges would grow without end, so the rounds are few. The last has most replays, to steady it.
ROUNDS = (1, 1, 1, 1, 1, 3)
# A round deals about this many mutations, within these numbers of replays.
DEALT = 2_000
REPLAYS = (2, 64)
# In a small tree a repeat may well be chance, so the answer is drawn toward none, as by so many mutations.
CAUTION = 10
HIDDEN = -1


def expected_mutations(tree: GeneTree, threads: int) -> Floats:
    """For each mutation of a split tree, the true ones that it stands for.

    These are the numbers which, dealt to sites that can repeat and then split by parsimony, give back as many
    changes on each edge as were seen, as many pairs of changes that share a site, and as many transitions.
    """
    per_site = np.bincount(tree.columns)
    seen_pairs = int(per_site @ (per_site - 1)) // 2
    if seen_pairs == 0:
        return np.ones(tree.num_mutations)
    edges = tree.chains() - 1
    seen = np.bincount(edges, minlength=edges.size)
    seen_share = share = float(np.isin(np.char.add(*np.sort(tree.alleles).T), ("AG", "CT", "01")).mean())
    factors, concentration = np.ones(edges.size), edges.size**2 / (2 * seen_pairs)
    for seed, effort in enumerate(ROUNDS):
        count = effort * int(np.clip(DEALT // edges.size, *REPLAYS))
        dealt, found, pairs, transitions = _core.replay_mutations(
            tree, (seen * factors).tolist(), (concentration, share), count, seed, threads
        )
        factors = np.add(dealt, 1) / np.add(found, 1)
        share = min(1.0, share * seen_share * (sum(found) + 1) / (transitions + 1))
        excess = (pairs + 0.5) * count * (edges.size / max(sum(found), 1)) ** 2 / seen_pairs
        # Saturation damps the response of the pairs, so the step is a little more than proportional.
        concentration *= min(max(excess, 0.3), 3) ** 1.2
    return factors[edges] ** (edges.size / (edges.size + CAUTION))


def restore(tree: GeneTree, expected: Floats) -> GeneTree:
    """The tree with each mutation's hidden ones in a line just above it. Their column is `HIDDEN`."""
    # Rounding a running sum keeps the total of every chain, and of the tree, within one.
    order = np.argsort(tree.chains(), kind="stable")
    sizes = np.empty(order.size, np.int64)
    sizes[order] = np.diff(np.floor(np.cumsum(expected[order]) + 0.5), prepend=0).clip(1)
    nodes = np.append(0, np.cumsum(sizes))
    parents, columns = np.arange(-1, nodes[-1]), np.full(nodes[-1], HIDDEN)
    parents[nodes[:-1] + 1], columns[nodes[1:] - 1] = nodes[tree.parents[1:]], tree.columns
    return replace(
        tree,
        parents=parents,
        counts=totals(nodes, tree.counts, parents.size),
        positions=np.repeat(tree.positions, sizes),
        columns=columns,
        alleles=np.repeat(tree.alleles, sizes, axis=0),
        row_nodes=nodes[tree.row_nodes],
    )


def split_roots(tree: GeneTree, chances: Floats) -> Floats:
    """From the probability that each node of a restored tree is the root, that of each node of the split
    tree.

    The seen mutation is as likely to be any one of its line, and the root lies above or below it accordingly.
    """
    nodes = np.append(0, 1 + np.flatnonzero(tree.columns != HIDDEN))
    own = np.arange(1, chances.size)
    below = np.searchsorted(nodes, own)
    first = nodes[below - 1] + 1
    above, share = np.searchsorted(nodes, tree.parents[first]), (own - first + 1) / (nodes[below] - first + 1)
    weights = np.concatenate([chances[:1], chances[1:] * share, chances[1:] * (1 - share)])
    return np.bincount(np.concatenate([[0], below, above]), weights, nodes.size).astype(float)
