from itertools import combinations

import msprime
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import coalescent as co


def path(tree, node):
    """The mutations from node 0 down to a node, as indices into the tree's positions."""
    steps = []
    while node:
        steps.append(node - 1)
        node = tree.parents[node]
    return steps[::-1]


def assert_explains(sample):
    """The tree is well formed, and replaying its mutations from one haplotype gives every row."""
    tree = sample.gene_tree
    nodes = np.arange(len(tree.parents))
    assert tree.parents.dtype == tree.counts.dtype == np.int64
    assert tree.parents[0] == -1
    assert ((tree.parents < nodes) & (tree.parents >= 0))[1:].all()
    assert tree.counts[np.setdiff1d(nodes, tree.parents)].all()
    assert tree.counts[0] > 0 or (tree.rooted and (tree.parents == 0).sum() > 1)
    assert tree.n == sample.n
    origins = set()
    for haplotype, node in zip(sample.row_haplotypes, tree.row_nodes, strict=True):
        alleles = [sample.alphabet[code] for code in sample.haplotypes[haplotype]]
        state = dict(zip(sample.positions, alleles, strict=True))
        for step in reversed(path(tree, node)):
            assert state[tree.positions[step]] == tree.alleles[step, 1]
            state[tree.positions[step]] = tree.alleles[step, 0]
        origins.add(tuple(allele for at, allele in state.items() if at not in sample.treatment.dropped_sites))
    assert len(origins) == 1


def test_table_1():
    tree = co.datasets.load("wakeley-2009").gene_tree
    assert (tree.parents.tolist(), tree.counts.tolist()) == ([-1, 0, 1, 2, 3], [1, 2, 1, 0, 1])
    assert (tree.positions.tolist(), tree.row_nodes.tolist()) == ([1, 2, 3, 4], [1, 4, 2, 0])
    assert (tree.rooted, tree.n, tree.num_mutations) == (True, 5, 4)


@pytest.mark.parametrize(
    ("root", "rooted", "counts", "changes"),
    [
        ("zeros", True, [0, 2, 1, 1, 1], ["1:01", "2:01", "3:01", "4:01"]),
        ("consensus", True, [1, 1, 0, 2, 1], ["1:10", "2:01", "3:01", "4:01"]),
        ("unknown", False, [2, 1, 0, 1, 1], ["1:10", "2:01", "3:01", "4:01"]),
        ("d", True, [2, 1, 1], ["2:01", "3:01"]),
    ],
)
def test_the_four_roots(root, rooted, counts, changes):
    sample = co.Sample(["1000", "1100", "1110", "0001"], [2, 1, 1, 1], names="abcd", root=root)
    tree = sample.gene_tree
    found = sorted(f"{at}:{old}{new}" for at, (old, new) in zip(tree.positions, tree.alleles, strict=True))
    assert (tree.rooted, sorted(tree.counts), found) == (rooted, sorted(counts), changes)
    assert_explains(sample)


def test_the_consensus_need_not_be_the_commonest_haplotype():
    sample = co.Sample(["AAA", "CCA", "CAC"], [3, 2, 2], root="consensus")
    assert (sample.gene_tree.parents.tolist(), sample.gene_tree.counts.tolist()) == (
        [-1, 0, 0, 0],
        [0, 3, 2, 2],
    )


@pytest.mark.parametrize("rows", [[[1, 0], [1, 0]], np.zeros((2, 0)), ["AC", "AC"]])
def test_no_variation_is_one_node(rows):
    tree = co.Sample(rows).gene_tree
    assert (tree.parents.tolist(), tree.counts.tolist(), tree.alleles.shape) == ([-1], [2], (0, 2))


@given(st.lists(st.text("001", min_size=4, max_size=4), min_size=2, max_size=6), st.booleans())
@example(["0100", "1000", "1100"], True)
def test_gusfield_and_four_gametes_agree_with_the_definition(rows, rooted):
    columns = zip(*rows, *["0000"] * rooted, strict=True)
    expected = all(len(set(zip(a, b, strict=True))) < 4 for a, b in combinations(columns, 2))
    sample = co.Sample(rows, root="zeros" if rooted else "unknown")
    assert sample.fits_infinite_sites("gusfield") == sample.fits_infinite_sites("four-gamete") == expected


@pytest.mark.parametrize("seed", range(1, 6))
def test_simulated_mutations_keep_their_carriers(seed):
    ancestry = msprime.sim_ancestry(80, ploidy=1, population_size=0.5, random_seed=seed)
    mutated = msprime.sim_mutations(ancestry, rate=20, discrete_genome=False, random_seed=seed)
    matrix = mutated.genotype_matrix().T
    tree = co.Sample(matrix).gene_tree
    for row, node in zip(matrix, tree.row_nodes, strict=True):
        assert sorted(tree.positions[path(tree, node)] - 1) == np.flatnonzero(row).tolist()


@given(
    st.lists(st.text("AAACCG", min_size=5, max_size=5), min_size=2, max_size=9),
    st.text("ACGT", min_size=5, max_size=5),
    st.sampled_from(["unknown", "consensus", "1"]),
    st.sampled_from(["split", "drop"]),
    st.randoms(),
)
def test_any_treated_tree_explains_its_sample_in_any_order(rows, outgroup, root, conflicts, random):
    sample = co.Sample([outgroup, *rows], root=root, conflicts=conflicts)
    assert_explains(sample)
    other = co.Sample([outgroup, *random.sample(rows, len(rows))], root=root, conflicts=conflicts)
    assert other.treatment == sample.treatment
    for field in ("parents", "counts", "positions", "alleles"):
        assert np.array_equal(getattr(other.gene_tree, field), getattr(sample.gene_tree, field))


def test_large_shapes():
    many = co.Sample(np.tri(4, 3, -1)[np.arange(20_000) % 4]).gene_tree
    assert (many.parents.tolist(), many.counts.tolist()) == ([-1, 0, 1, 2], [5_000] * 4)
    deep = co.Sample([[0] * 5_000, [1] * 5_000]).gene_tree
    assert np.array_equal(deep.parents, np.arange(-1, 5_000))
    star = co.Sample(np.eye(1_500)).gene_tree
    assert star.parents.tolist() == [-1] + [0] * 1_500
    assert np.array_equal(star.row_nodes, np.arange(1, 1_501))


def test_a_conflict_between_far_rows_of_a_large_matrix():
    matrix = np.eye(1_500)
    matrix[-1, :2] = 1
    assert not co.Sample(matrix).fits_infinite_sites()
