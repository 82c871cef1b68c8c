"""Median-joining networks (Bandelt, Forster and Röhl 1999), with every site of equal weight."""

import math
import re
from itertools import product

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Alleles, Flags, Integers
from coalescent.errors import InputError

MAX_MEDIANS, MAX_TRIPLES, BLOCK_CELLS = 1000, 2_000_000, 2**20
TANGLED = (
    "the network would need more than {}, as happens with recombination or much repeated mutation; lower "
    "--epsilon, mask the fastest sites, or leave the medians out with --no-medians (in Python, medians=False)"
)
# Three sequences that all differ at k sites have 3^k medians. Past this many sites, they are not joined.
MAX_TIED_SITES = 6
_TIED = 4
_ONLY_ALLELE = bytes({1: 0, 2: 1, 4: 2, 8: 3}.get(bits, _TIED) for bits in range(256))


def spanning_links(distances: Integers, epsilon: int = 0) -> Flags:
    """The links of the minimum spanning network, relaxed by ``epsilon``.

    Two sequences are linked unless a path joins them whose every step is shorter by more than ``epsilon``.
    """
    size = len(distances)
    # Prim's tree gives, for every two nodes, the least possible longest step of a path between them.
    bottleneck = np.zeros_like(distances)
    nearest, reach, joined = np.zeros(size, np.int64), distances[0].astype(np.float64), np.zeros(size, bool)
    for _ in range(size):
        node = int(reach.argmin())
        steps = np.maximum(bottleneck[nearest[node], joined], distances[node, nearest[node]])
        bottleneck[node, joined] = bottleneck[joined, node] = steps
        joined[node], reach[node] = True, np.inf
        closer = (distances[node] < reach) & ~joined
        nearest[closer], reach[closer] = node, distances[node, closer]
    return np.asarray((distances <= bottleneck + epsilon) & (distances > 0))


def join(haplotypes: Alleles, epsilon: int) -> tuple[Alleles, Flags, Integers]:
    """The distinct ``haplotypes`` followed by the medians, which of them are linked, and their distances."""
    nodes, sampled = haplotypes, len(haplotypes)
    # A median that was dropped is not tried again, or the search might go round for ever.
    tried = {row.tobytes() for row in nodes}
    while True:
        nodes, links, distances = _pruned(nodes, sampled, epsilon)
        medians = _cheapest_medians(nodes, links, distances, tried, epsilon)
        if not medians:
            return _pruned(nodes, sampled, 0)
        if len(nodes) + len(medians) > sampled + MAX_MEDIANS:
            raise InputError(TANGLED.format(f"{MAX_MEDIANS:,} medians"))
        tried.update(medians)
        nodes = np.vstack([nodes, *(np.frombuffer(row, np.uint8) for row in medians)])


def distances_between(nodes: Alleles) -> Integers:
    return _core.differences(nodes).astype(np.int64)


def _pruned(nodes: Alleles, sampled: int, epsilon: int) -> tuple[Alleles, Flags, Integers]:
    """Drops the medians that have at most two links, until there are none."""
    distances = distances_between(nodes)
    while True:
        links = spanning_links(distances, epsilon)
        keep = links.sum(axis=1) > 2
        keep[:sampled] = True
        if keep.all():
            return nodes, links, distances
        nodes, distances = nodes[keep], distances[np.ix_(keep, keep)]


def _cheapest_medians(
    nodes: Alleles, links: Flags, distances: Integers, tried: set[bytes], epsilon: int
) -> list[bytes]:
    """The new medians of linked triples that join them with fewest changes, or at most ``epsilon`` more."""
    triples, bits = _triples(links, distances), np.uint8(1) << nodes
    # A site with two alleles among the three costs one change, and one with three costs two.
    least_costs = distances[triples, np.roll(triples, 1, axis=1)].sum(axis=1) / 2
    order, step = np.argsort(least_costs, kind="stable"), max(1, BLOCK_CELLS // max(nodes.shape[1], 1))
    costs: dict[bytes, int] = {}
    least, seen = math.inf, set()
    for start in range(0, len(order), step):
        if least_costs[order[start]] > least + epsilon:
            break
        a, b, c = bits[triples[order[start : start + step]].T]
        majority = (a & b) | (a & c) | (b & c)
        choices = np.where(majority > 0, majority, a | b | c)
        changes = (np.bitwise_count(a | b | c) - 1).sum(axis=1)
        for row in np.argsort(changes, kind="stable"):
            cost, key = int(changes[row]), choices[row].tobytes()
            if cost > least + epsilon:
                break
            if (key, cost) not in seen:
                seen.add((key, cost))
                for median in _every_choice(key) - tried:
                    costs[median], least = min(cost, costs.get(median, cost)), min(least, cost)
    return sorted(median for median, cost in costs.items() if cost <= least + epsilon)


def _every_choice(choices: bytes) -> set[bytes]:
    """The sequences that have, at each site, one of the alleles whose bits are set."""
    median = bytearray(choices.translate(_ONLY_ALLELE))
    tied = [match.start() for match in re.finditer(bytes([_TIED]), median)]
    if len(tied) > MAX_TIED_SITES:
        return set()
    found = set()
    for alleles in product(
        *([allele for allele in range(4) if choices[site] >> allele & 1] for site in tied)
    ):
        for site, allele in zip(tied, alleles, strict=True):
            median[site] = allele
        found.add(bytes(median))
    return found


def _triples(links: Flags, distances: Integers) -> Integers:
    """The triples with two links or more that can have a new median."""
    degrees = links.sum(axis=1)
    if degrees @ (degrees - 1) / 2 > MAX_TRIPLES:
        raise InputError(TANGLED.format(f"{MAX_TRIPLES:,} linked triples"))
    found = [np.zeros((0, 3), np.int64)]
    for middle in np.flatnonzero(degrees > 1):
        ends = np.flatnonzero(links[middle])
        # The only median of a path without a detour is its middle.
        detour = distances[middle, ends][:, None] + distances[middle, ends] > distances[np.ix_(ends, ends)]
        first, second = np.nonzero(np.triu(detour, 1))
        found.append(np.column_stack([np.full_like(first, middle), ends[first], ends[second]]))
    return np.concatenate(found)
