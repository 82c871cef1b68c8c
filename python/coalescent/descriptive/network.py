"""The haplotype network of a sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent._util.arrays import totals
from coalescent._util.checks import truth, whole_number
from coalescent._util.wording import counted, listed
from coalescent.descriptive.median_joining import distances_between, join, spanning_links
from coalescent.descriptive.variation import population_indices
from coalescent.errors import InputError
from coalescent.results.display import Displayed
from coalescent.samples.sample import Sample

MAX_HAPLOTYPES = 1000


@dataclass(frozen=True)
class Node:
    """A haplotype, or with a ``count`` of 0 a median: an unsampled sequence that shortens the network.

    Attributes
    ----------
    name
        H1, H2, … from the commonest haplotype down, and m1, m2, … for the medians.
    sequence
        Its alleles at the network's ``positions``.
    populations, members
        Its sequences from each population that has any, and the names of their rows in the data.
    """

    name: str
    count: int
    sequence: str
    populations: dict[str, int]
    members: tuple[str, ...]


@dataclass(frozen=True)
class Link:
    """Two nodes by name, and the number and positions of the sites at which they differ."""

    first: str
    second: str
    mutations: int
    positions: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Network(Displayed):
    """What `network` returns. ``populations`` has the labels, and ``positions`` the variable sites."""

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]
    populations: tuple[str, ...]
    positions: tuple[float, ...]
    method: str
    epsilon: int
    notes: tuple[str, ...]

    @property
    def haplotypes(self) -> tuple[Node, ...]:
        """The nodes that were sampled."""
        return tuple(node for node in self.nodes if node.count)

    def records(self) -> list[dict[str, Any]]:
        return [
            {"node": node.name, "count": node.count}
            | {f"count_{label}": node.populations.get(label, 0) for label in self.populations}
            | {"sequence": node.sequence, "members": "; ".join(node.members)}
            for node in self.nodes
        ]

    def summary(self) -> str:
        haplotypes, loops = len(self.haplotypes), len(self.links) - len(self.nodes) + 1
        neighbours: dict[str, list[str]] = {node.name: [] for node in self.nodes}
        for link in self.links:
            neighbours[link.first].append(f"{link.second} ({link.mutations})")
            neighbours[link.second].append(f"{link.first} ({link.mutations})")
        lines = [
            f"A {self.method} network of {counted(haplotypes, 'haplotype')} at "
            f"{counted(len(self.positions), 'variable site')}, "
            f"with {counted(len(self.nodes) - haplotypes, 'median')}, "
            f"{counted(len(self.links), 'link')} and {counted(loops, 'loop')}.",
            "",
            "node   count  linked to (mutations)",
            *(f"{node.name:<6} {node.count:>5}  {', '.join(neighbours[node.name])}" for node in self.nodes),
        ]
        if self.populations:
            lines += ["", "node   populations (sequences)"]
            for node in self.haplotypes:
                homes = [f"{label} ({count})" for label, count in node.populations.items()]
                lines.append(f"{node.name:<6} {listed(homes, 20)}")
        return "\n".join(lines)


def network(sample: Sample, *, epsilon: int = 0, medians: bool = True) -> Network:
    """The median-joining network of the sample's haplotypes, at the columns in which none lacks a value.

    Parameters
    ----------
    epsilon
        Above 0, links and medians are also tried that are longer than the best by up to so many mutations.
    medians
        False gives the minimum spanning network, which joins only sampled haplotypes.
    """
    if not isinstance(sample, Sample):
        raise InputError(f"expected a Sample, such as read() returns, not a {type(sample).__name__}")
    epsilon, medians = whole_number("epsilon", epsilon, 0, 1000), truth("medians", medians)
    # This raises where the sample has no haplotypes, for want of phase or of a complete column.
    found = len(sample.counts)
    if found > MAX_HAPLOTYPES:
        raise InputError(f"a network takes at most {MAX_HAPLOTYPES:,} haplotypes, and there are {found:,}")
    # With an order of its own, the network does not depend on that of the rows.
    order = sorted(range(found), key=lambda row: (-sample.counts[row], sample.haplotypes[row].tobytes()))
    cells = sample.haplotypes[order]
    if medians:
        cells, linked, distances = join(cells, epsilon)
    else:
        distances = distances_between(cells)
        linked = spanning_links(distances, epsilon)

    sequences = [row.tobytes().decode() for row in np.frombuffer(sample.alphabet.encode(), np.uint8)[cells]]
    labels, populations = population_indices(sample)
    nodes = []
    for number, haplotype in enumerate(order):
        rows = np.flatnonzero(sample.row_haplotypes == haplotype)
        counts = totals(populations[rows], sample.row_counts[rows], len(labels)).tolist()
        homes = {label: count for label, count in zip(labels, counts, strict=True) if label and count}
        members = tuple(dict.fromkeys(sample.names[row] for row in rows))
        nodes.append(Node(f"H{number + 1}", sum(counts), sequences[number], homes, members))
    nodes += [Node(f"m{number}", 0, each, {}, ()) for number, each in enumerate(sequences[found:], 1)]
    links = [
        Link(
            nodes[a].name,
            nodes[b].name,
            int(distances[a, b]),
            tuple(sample.positions[cells[a] != cells[b]].tolist()),
        )
        for a, b in np.argwhere(np.triu(linked)).tolist()
    ]
    return Network(
        nodes=tuple(nodes),
        links=tuple(links),
        populations=labels if sample.populations else (),
        positions=tuple(sample.positions.tolist()),
        method="median-joining" if medians else "minimum spanning",
        epsilon=epsilon,
        notes=sample.notes,
    )
