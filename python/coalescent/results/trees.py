"""Whole genealogies of the user's sequences, as Newick, as NEXUS and as tskit tree sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats, Integers, Positions
from coalescent._util.extras import require
from coalescent._util.wording import newick_label
from coalescent.results.units import time_unit
from coalescent.samples.sample import Sample


@dataclass(frozen=True)
class Mutation:
    """It lies on the branch above ``node``, and going forwards in time turns ``old`` into ``new``."""

    position: float
    node: int
    time: float
    old: str
    new: str


@dataclass(frozen=True, eq=False)
class Tree:
    """One genealogy, timed in ``time_unit`` at its own ``theta``.

    Its first nodes are the sequences in ``names``. Each later one, youngest first, has a row of ``children``.
    """

    names: tuple[str, ...]
    children: Integers
    times: Floats
    mutations: tuple[Mutation, ...]
    theta: float
    length: float
    time_unit: str

    def newick(self) -> str:
        return newick([newick_label(name) for name in self.names], self.children, self.times)

    def nexus(self) -> str:
        return nexus([self])

    def tree_sequence(self) -> Any:
        """With the mutations, and each sequence's name in its node's metadata. Needs the extra ``tskit``."""
        tskit = require("tskit", "tskit")
        tables = tskit.TableCollection(self.length)
        tables.time_units = self.time_unit
        tables.nodes.metadata_schema = tskit.MetadataSchema.permissive_json()
        for node, time in enumerate(self.times):
            sampled = node < len(self.names)
            tables.nodes.add_row(int(sampled), time, metadata={"name": self.names[node]} if sampled else {})
        for parent, pair in enumerate(self.children.tolist(), len(self.names)):
            for child in pair:
                tables.edges.add_row(0, self.length, parent, child)
        sites: dict[float, int] = {}
        for each in self.mutations:
            if each.position not in sites:
                sites[each.position] = tables.sites.add_row(each.position, each.old)
            tables.mutations.add_row(sites[each.position], each.node, each.new, time=each.time)
        tables.sort()
        tables.build_index()
        tables.compute_mutation_parents()
        return tables.tree_sequence()


@dataclass(frozen=True, eq=False)
class SummaryTree:
    """The drawn topology whose clades are best supported, timed by the posterior of each clade's ancestor.

    Its nodes are numbered as in `Tree`. ``times`` holds their median ages in ``time_unit``, ``intervals`` the
    ends at ``level``, and ``support`` the posterior probability of each clade, which is 1 for a tip.
    ``drawn_times`` are the ages in the one genealogy that gave the topology.
    """

    names: tuple[str, ...]
    children: Integers
    times: Floats
    intervals: Floats
    support: Floats
    drawn_times: Floats
    level: float
    time_unit: str

    def newick(self) -> str:
        """The tree with each clade's support as its label."""
        supports = [f"{support:.3f}" for support in self.support[len(self.names) :]]
        return newick([*map(newick_label, self.names), *supports], self.children, self.times)

    def nexus(self) -> str:
        """The tree with its supports and intervals, as FigTree reads them."""
        labels = [str(tip + 1) for tip in range(len(self.names))]
        for support, age, (low, high) in list(zip(self.support, self.times, self.intervals, strict=True))[
            len(labels) :
        ]:
            labels.append(
                f"[&posterior={support:.4f},height={age:.6g},height_interval={{{low:.6g},{high:.6g}}}]"
            )
        return _nexus(self.names, self.time_unit, [newick(labels, self.children, self.times)])

    def tree_sequence(self) -> Any:
        """The tree alone, without mutations. Needs the extra ``tskit``."""
        return Tree(self.names, self.children, self.times, (), 0.0, 1.0, self.time_unit).tree_sequence()


def newick(labels: Sequence[str], children: Integers, times: Floats) -> str:
    """``labels`` are those of the tips, and then of the other nodes if they have any."""
    tips, pairs, ages = len(children) + 1, children.tolist(), times.tolist()
    # A stack of what is still to write keeps this linear, however deep the tree is.
    stack: list[int | str] = [";", len(ages) - 1]
    pieces = []
    while stack:
        item = stack.pop()
        if isinstance(item, str) or item < tips:
            pieces.append(item if isinstance(item, str) else labels[item])
            continue
        (a, b), label = pairs[item - tips], labels[item] if item < len(labels) else ""
        stack += [f":{ages[item] - ages[b]:.8g}){label}", b, f":{ages[item] - ages[a]:.8g},", a, "("]
    return "".join(pieces)


def nexus(trees: Sequence[Tree]) -> str:
    """Genealogies of one sample, as a NEXUS file."""
    numbers = [str(tip + 1) for tip in range(len(trees[0].names))]
    return _nexus(
        trees[0].names, trees[0].time_unit, [newick(numbers, tree.children, tree.times) for tree in trees]
    )


def _nexus(names: Sequence[str], time_unit: str, trees: list[str]) -> str:
    # NEXUS takes a hyphen for punctuation, so every name is quoted.
    quoted = ["'" + " ".join(name.split()).replace("'", "''") + "'" for name in names]
    lines = ["#NEXUS", f"[Times are in {time_unit}.]", "BEGIN TAXA;", f"DIMENSIONS NTAX={len(names)};"]
    lines += ["TAXLABELS", *quoted, ";", "END;", "BEGIN TREES;", "TRANSLATE"]
    lines += [",\n".join(f"{number} {name}" for number, name in enumerate(quoted, 1)), ";"]
    lines += [f"TREE tree_{number} = [&R] {tree}" for number, tree in enumerate(trees, 1)]
    return "\n".join([*lines, "END;", ""])


def tskit_positions(
    positions: Positions, sites: int | None, distinct: bool = True
) -> tuple[Positions, float]:
    """The positions of mutations that are at ``distinct`` sites or not, and a length that holds them all."""
    if positions.dtype.kind != "f":
        return positions, float(max(positions.max(initial=0), sites or 0) + 1)
    if not distinct:
        return positions, 1.0
    # Rounding may have given two sites one position, which tskit would take for one site.
    return positions * (1 - 1e-9) + 1e-14 * np.arange(positions.size), 1.0


def labelled(sample: Sample, theta: float, drawn: list[Any], rng: np.random.Generator) -> list[Tree]:
    """From the core's trees, whose tips are in order of the gene tree's nodes."""
    tree, names = sample.gene_tree, sample.sequence_names
    n, chains = len(names), tree.chains()
    renamed = np.append(
        np.argsort(np.repeat(tree.row_nodes, sample.row_counts), kind="stable"), np.arange(n, 2 * n - 1)
    )
    positions, length = tskit_positions(
        tree.positions, sample.length, distinct=sample.treatment.action != "split"
    )
    trees = []
    for children, times, events in drawn:
        # The data do not say in which order the sites of one chain mutated.
        shuffled = np.empty_like(chains)
        shuffled[np.argsort(chains, kind="stable")] = np.lexsort((rng.random(chains.size), chains))
        # Events that rounding has tied keep their order, as tskit needs parents to be strictly older.
        times = times * (1 + 1e-15 * np.arange(times.size))
        mutations = []
        for node, into, time, below in reversed(events):
            site = shuffled[max(node, into) - 1]
            old, new = tree.alleles[site][:: 1 if node > into else -1].tolist()
            mutations.append(
                Mutation(positions[site].item(), int(renamed[below]), max(time, times[below]), old, new)
            )
        trees.append(
            Tree(
                names,
                renamed[children].reshape(-1, 2),
                times,
                tuple(mutations),
                theta,
                length,
                time_unit(sample.inheritance),
            )
        )
    return trees
