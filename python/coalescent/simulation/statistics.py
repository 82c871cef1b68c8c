"""Summary statistics of an observed sample, by the code that summarises simulations."""

from collections.abc import Sequence

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Alleles, Integers
from coalescent._util.wording import listed
from coalescent.alignments.alignment import BINARY
from coalescent.errors import InputError
from coalescent.samples.limits import past_limit
from coalescent.samples.sample import Sample

DEFAULT_STATISTICS = ("pi", "ss", "D", "thetaH", "H", "pi_within", "pi_between")
# These tell demes apart, and these ancestral from derived alleles.
BY_DEME = ("pi_within", "pi_between", "fst", "site_classes", "joint_sfs")
POLARISED = ("thetaH", "H", "sfs", "joint_sfs")


def choose(samples: Sequence[int], kinds: Sequence[str]) -> _core.Statistics:
    return _core.Statistics(list(samples), _listed_kinds(kinds))


def _listed_kinds(kinds: Sequence[str]) -> list[str]:
    return [kinds] if isinstance(kinds, str) else [str(kind) for kind in dict.fromkeys(kinds)]


def summarise(
    sample: Sample,
    kinds: Sequence[str] | None = None,
    *,
    populations: Sequence[str] | None = None,
    split: bool | None = None,
) -> dict[str, float]:
    """The statistics of a sample, by the names of their columns.

    Parameters
    ----------
    kinds
        By default those of `Simulation.statistics`, less those that need a root if it is unknown.
    populations
        The sample's labels in the order of demes 1, 2, …; by default as they first occur.
    split
        Whether sites that break the infinite-sites model are first split into their parsimony changes, so
        that the statistics compare with those of simulations. By default nucleotides are, and 0/1 data
        are taken as they stand.
    """
    if not isinstance(sample, Sample):
        raise InputError(f"expected a Sample, such as read() returns, not a {type(sample).__name__}")
    unrooted = sample.root == "unknown"
    if kinds is None:
        kinds = [kind for kind in DEFAULT_STATISTICS if not (unrooted and kind in POLARISED)]
    kinds = _listed_kinds(kinds)
    if unrooted and (needy := [kind for kind in POLARISED if kind in kinds]):
        raise InputError(f"{listed(needy)} needs the ancestral states; give the sample a root")
    by_deme = sample.populations and (populations or set(BY_DEME).intersection(kinds))
    labels = sample.populations if by_deme and sample.populations else ("",) * len(sample.names)
    order = list(dict.fromkeys(labels) if populations is None or sample.populations is None else populations)
    if stray := sorted(set(labels).difference(order)):
        raise InputError(f"the sample has sequences from {listed(stray)}, besides {listed(order)}")
    if split or (split is None and sample.alphabet != BINARY):
        cells, rows, ancestor = _on_tree(sample)
    else:
        cells, rows, ancestor = sample.haplotypes, sample.row_haplotypes, sample.ancestor
    members = np.zeros((len(cells), len(order)), np.uint32)
    np.add.at(members, (rows, np.array([*map(order.index, labels)])), sample.row_counts.astype(np.uint32))
    return dict(_core.observed_statistics(kinds, cells, members, ancestor))


def _on_tree(sample: Sample) -> tuple[Alleles, Integers, Alleles | None]:
    """The gene tree's haplotypes with a 0/1 column for each mutation, that of each row, and the root's."""
    past_limit(sample)
    tree = sample.gene_tree
    nodes, rows = np.unique(tree.row_nodes, return_inverse=True)
    carries = np.zeros((len(tree.parents), len(nodes)), np.uint8)
    carries[nodes, np.arange(len(nodes))] = 1
    for node in range(tree.num_mutations, 0, -1):
        carries[tree.parents[node]] |= carries[node]
    return carries[1:].T, rows, np.zeros(tree.num_mutations, np.uint8)
