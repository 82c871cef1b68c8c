"""Whole genealogies of the user's sequences, as Newick and as tskit tree sequences."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.extras import require
from coalescent._util.wording import newick_label
from coalescent.gene_trees.hidden import HIDDEN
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

    def scaled(self, factor: float) -> Self:
        """With every time multiplied by ``factor``."""
        mutations = tuple(replace(each, time=factor * each.time) for each in self.mutations)
        return replace(self, times=factor * self.times, mutations=mutations)

    def newick(self) -> str:
        parts = [newick_label(name) for name in self.names]
        # A stack of what is still to write keeps this linear, however deep the tree is.
        stack: list[int | str] = [";", len(self.times) - 1]
        pieces, times, children = [], self.times.tolist(), self.children.tolist()
        while stack:
            item = stack.pop()
            if isinstance(item, str) or item < len(parts):
                pieces.append(item if isinstance(item, str) else parts[item])
                continue
            a, b = children[item - len(parts)]
            stack += [f":{times[item] - times[b]:.8g})", b, f":{times[item] - times[a]:.8g},", a, "("]
        return "".join(pieces)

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


def labelled(sample: Sample, theta: float, drawn: list[Any], rng: np.random.Generator) -> list[Tree]:
    """From the core's trees, whose tips are in order of the gene tree's nodes."""
    tree, names = sample.gene_tree, sample.sequence_names
    n, chains = len(names), tree.chains()
    renamed = np.append(
        np.argsort(np.repeat(tree.row_nodes, sample.row_counts), kind="stable"), np.arange(n, 2 * n - 1)
    )
    positions = tree.positions
    if positions.dtype.kind == "f" and sample.treatment.action != "split":
        # Rounding may have given two sites one position, which tskit would take for one site.
        positions = positions * (1 - 1e-9) + 1e-14 * np.arange(positions.size)
    length = (
        1.0 if positions.dtype.kind == "f" else float(max(positions.max(initial=0), sample.length or 0) + 1)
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
            if tree.columns[site] == HIDDEN:
                continue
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
