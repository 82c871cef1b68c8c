"""Summary statistics of an observed sample, by the code that summarises simulations."""

from collections.abc import Sequence

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Integers
from coalescent._util.wording import listed
from coalescent.alignments.alignment import BINARY
from coalescent.errors import InputError
from coalescent.samples.limits import UNCORRECTED, past_limit
from coalescent.samples.sample import Sample

DEFAULT_STATISTICS = ("pi", "ss", "D", "thetaH", "H", "pi_within", "pi_between")
# These tell demes apart, and these ancestral from derived alleles.
BY_DEME = ("pi_within", "pi_between", "fst", "joint_sfs")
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
        Whether sites that break the infinite-sites model are first treated as for a likelihood. By default
        nucleotides are, and 0/1 data are taken as they stand.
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
    members = np.zeros((len(labels), len(order)), np.int64)
    members[np.arange(len(labels)), list(map(order.index, labels))] = sample.row_counts
    split = sample.alphabet != BINARY if split is None else split
    derived, copies = _on_tree(sample, members) if split else _as_read(sample, members)
    chosen = choose(members.sum(axis=0).tolist(), kinds)
    return dict(
        zip(chosen.names, chosen.observe(derived.astype(np.uint32), copies[copies > 0].tolist()), strict=True)
    )


def _on_tree(sample: Sample, members: Integers) -> tuple[Integers, Integers]:
    """The carriers of each mutation by population, and the copies of each haplotype."""
    past_limit(sample, UNCORRECTED)
    tree = sample.gene_tree
    below = np.zeros((len(tree.parents), members.shape[1]), np.int64)
    np.add.at(below, tree.row_nodes, members)
    for node in range(tree.num_mutations, 0, -1):
        below[tree.parents[node]] += below[node]
    return below[1:], tree.counts


def _as_read(sample: Sample, members: Integers) -> tuple[Integers, Integers]:
    """The same, with each allele but the ancestral or commonest as one mutation."""
    by_haplotype = np.zeros((len(sample.counts), members.shape[1]), np.int64)
    np.add.at(by_haplotype, sample.row_haplotypes, members)
    carriers = np.array(
        [
            np.einsum("hs,hp->sp", sample.haplotypes == allele, by_haplotype)
            for allele in range(len(sample.alphabet))
        ]
    )
    totals, ancestor = carriers.sum(axis=2), sample.ancestor
    totals[totals.argmax(axis=0) if ancestor is None else ancestor, np.arange(sample.num_sites)] = 0
    return carriers[totals > 0], sample.counts
