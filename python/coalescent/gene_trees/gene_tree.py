"""The gene tree: the perfect phylogeny of a sample, with one node for each mutation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coalescent._util.arrays import Alleles, Flags, Floats, Integers, Positions, freeze, totals
from coalescent.alignments.sites import Sites
from coalescent.errors import InputError

TESTS = ("gusfield", "four-gamete")


@dataclass(frozen=True, eq=False)
class GeneTree:
    """A tree whose node 0 is the root and whose node ``v`` ≥ 1 is one mutation.

    Every leaf holds a sequence, and no mutation is carried by every sequence. Mutations that the same
    sequences carry are chained in order of position: the data do not say which came first.

    Attributes
    ----------
    parents
        The parent of each node: ``parents[0] == -1``, and otherwise ``parents[v] < v``.
    counts
        The sequences that sit at each node.
    rooted
        Whether node 0 is the ancestor. If not, it is merely the commonest haplotype.
    positions
        ``positions[v - 1]`` is the site of node ``v``'s mutation in the user's data. A split site recurs.
    columns
        The same site, as its rank by position among the sample's sites.
    alleles
        ``alleles[v - 1]`` is the allele before and after that mutation, going away from node 0.
    row_nodes
        The node of each row in ``Sample.names``.
    """

    parents: Integers
    counts: Integers
    rooted: bool
    positions: Positions
    columns: Integers
    alleles: NDArray[np.str_]
    row_nodes: Integers

    def __post_init__(self) -> None:
        freeze(*vars(self).values())

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def num_mutations(self) -> int:
        return len(self.parents) - 1

    def chains(self) -> Integers:
        """A label for each mutation. Those that the same sequences carry share one."""
        labels = np.arange(len(self.parents))
        children = np.bincount(self.parents[1:], minlength=labels.size)
        passing = (children == 1) & (self.counts == 0)
        for node, parent in enumerate(self.parents.tolist()):
            if parent > 0 and passing[parent]:
                labels[node] = labels[parent]
        return labels[1:]

    def share_in_chains(self, rows: Floats) -> Floats:
        """Each mutation's row as the mean over its chain, in which any order is as likely as another."""
        _, labels, sizes = np.unique(self.chains(), return_inverse=True, return_counts=True)
        sums = np.zeros((sizes.size, rows.shape[1]))
        np.add.at(sums, labels, rows)
        return (sums / sizes[:, None])[labels]

    def __repr__(self) -> str:
        return f"GeneTree(n={self.n}, num_mutations={self.num_mutations}, rooted={self.rooted})"


@dataclass(frozen=True, eq=False)
class Mutations:
    """0/1 columns: which haplotypes carry each mutation, the index of its site, and its old and
    new allele.
    """

    carriers: Flags
    columns: Integers
    alleles: Alleles

    @classmethod
    def one_per_site(cls, sites: Sites, columns: Integers) -> Self:
        """From those of the sites, which have two alleles each."""
        alleles = sites.alleles[:, columns]
        low, high = alleles.min(axis=0), alleles.max(axis=0)
        return cls(alleles != low, columns, np.column_stack([low, high]))


def fits_one_tree(sites: Sites, test: str = "gusfield") -> bool:
    """Whether one mutation at each site can explain the haplotypes.

    Gusfield's algorithm is linear in the size of the matrix. The four-gamete test tries each pair of sites.
    """
    if test not in TESTS:
        raise InputError(f"the test must be {' or '.join(TESTS)}, not {test!r}")
    if (sites.num_alleles > 2).any():
        return False
    if test == "four-gamete":
        return not sites.conflicts.any()
    return _gusfield(sites.alleles != sites.alleles[0]) is not None


def build(mutations: Mutations, sites: Sites, origin: int, rooted: bool, rows: Integers) -> GeneTree:
    """The tree of compatible mutations, with the haplotype ``origin`` at node 0.

    ``rows`` gives the haplotype of each row of the sample.
    """
    reverse = mutations.carriers[origin]
    derived = mutations.carriers ^ reverse
    alleles = np.where(reverse[:, None], mutations.alleles[:, ::-1], mutations.alleles)
    # What every sequence carries happened before their common ancestor.
    segregating = np.flatnonzero(~derived[sites.counts > 0].all(axis=0))
    found = _gusfield(derived[:, segregating])
    assert found is not None, "conflicts are treated before a tree is built"
    order, parents, nodes = found
    columns = segregating[order]
    return GeneTree(
        parents=parents,
        counts=totals(nodes, sites.counts, len(parents)),
        rooted=rooted,
        positions=sites.positions[mutations.columns[columns]],
        columns=mutations.columns[columns],
        alleles=np.array(list(sites.alphabet))[alleles[columns]],
        row_nodes=nodes[rows],
    )


def _gusfield(derived: Flags) -> tuple[Integers, Integers, Integers] | None:
    """Gusfield (1991): the columns in node order, each node's parent, and each row's node.

    With the commonest mutations first, each row spells its path from the root. There is a tree just when
    every mutation follows the same one in all the rows that carry it; otherwise this returns ``None``.
    """
    order = np.argsort(-derived.sum(axis=0), kind="stable")
    parents = np.full(len(order) + 1, -1, np.int64)
    nodes = np.zeros(len(derived), np.int64)
    # Slices of rows bound the memory that the indices take.
    step = max(1, 2**20 // len(parents))
    for start in range(0, len(derived), step):
        rows, columns = np.nonzero(derived[start : start + step, order])
        path = columns + 1
        last = np.ones(len(rows), bool)
        last[:-1] = rows[1:] != rows[:-1]
        before = np.zeros_like(path)
        before[1:] = np.where(last[:-1], 0, path[:-1])
        new = parents[path] < 0
        parents[path[new]] = before[new]
        if (parents[path] != before).any():
            return None
        nodes[start + rows[last]] = path[last]
    return order, parents, nodes
