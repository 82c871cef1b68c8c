"""From the probability of each root to the ancestral sequence."""

from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.inference.ages.result import Root
from coalescent.samples.sample import Sample


def describe_roots(sample: Sample, chances: Floats) -> tuple[tuple[Root, ...], tuple[dict[str, Any], ...]]:
    """The roots that were drawn, and each analysed site's ancestral base."""
    tree, alphabet = sample.gene_tree, sample.alphabet
    order = np.argsort(sample.positions, kind="stable")
    columns, codes = order[tree.columns], np.searchsorted(list(alphabet), tree.alleles)
    # Node 0's sequence is that of any row, with the mutations on its path undone.
    origin, node = sample.haplotypes[sample.row_haplotypes[0]].copy(), tree.row_nodes[0]
    while node:
        origin[columns[node - 1]], node = codes[node - 1, 0], tree.parents[node]
    analysed = np.isin(np.arange(sample.num_sites), columns)
    sequences = np.tile(origin, (len(chances) if not tree.rooted else 1, 1))
    beyond = chances.copy()
    for node in range(1, len(sequences)):
        sequences[node] = sequences[tree.parents[node]]
        sequences[node, columns[node - 1]] = codes[node - 1, 1]
    for node in range(tree.num_mutations, 0, -1):
        beyond[tree.parents[node]] += beyond[node]

    # A mutation is reversed if the root lies beyond it. Any site of a chain is as likely as another to be
    # that one.
    reversed_ = tree.share_in_chains(beyond[1:, None])[:, 0]
    states = np.eye(len(alphabet))[origin]
    np.add.at(states, (columns, codes[:, 1]), reversed_)
    np.add.at(states, (columns, codes[:, 0]), -reversed_)
    bases = tuple(
        {
            "position": position,
            "probabilities": {base: min(p, 1.0) for base, p in zip(alphabet, row, strict=True) if p > 1e-9},
        }
        for position, row in zip(sample.positions[analysed].tolist(), states[analysed].tolist(), strict=True)
    )
    names: dict[int, list[str]] = {}
    for name, at in zip(sample.names, tree.row_nodes.tolist(), strict=True):
        names.setdefault(at, []).append(name)
    symbols = np.where(analysed, np.frombuffer(alphabet.encode(), np.uint8)[sequences], ord("?")).astype(
        np.uint8
    )
    drawn = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)].tolist()
    return tuple(
        Root(at, min(float(chances[at]), 1.0), symbols[at].tobytes().decode(), tuple(names.get(at, ())))
        for at in drawn
    ), bases
