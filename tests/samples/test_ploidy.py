"""Alignments whose rows are diploids, told from haploid ones with doubtful bases."""

import msprime
import numpy as np
import pytest

import coalescent as co
from coalescent.alignments.alignment import LETTERS


def cells(n, seed, theta=5):
    trees = msprime.sim_ancestry(n, ploidy=1, population_size=0.5, sequence_length=500, random_seed=seed)
    rows = msprime.sim_mutations(trees, theta / 500, random_seed=seed).alignments(
        reference_sequence="A" * 500
    )
    return np.array([[LETTERS.index(base) for base in row] for row in rows])


def letters(matrix):
    return ["".join(LETTERS[cell] for cell in row) for row in matrix]


def ploidy(matrix):
    try:
        return co.Sample(letters(matrix)).ploidy
    except co.InputError:
        return None


def test_heterozygotes_are_told_from_stray_codes():
    diploid, haploid = [], []
    for seed in range(1, 61):
        matrix, rng = cells(30, seed), np.random.default_rng(seed)
        diploid.append(ploidy(matrix[::2] | matrix[1::2]))
        matrix[rng.integers(30, size=8), rng.integers(500, size=8)] |= 4
        haploid.append(ploidy(matrix))
    assert (diploid.count(1), haploid.count(2)) == (0, 0)
    assert min(diploid.count(2), haploid.count(1)) >= 57


def test_diploid_rows_have_the_allele_counts_of_their_haplotypes():
    matrix = cells(20, 1)
    phased = co.Sample(letters(matrix), populations="x" * 12 + "y" * 8)
    unphased = co.Sample(letters(matrix[::2] | matrix[1::2]), populations="x" * 6 + "y" * 4)
    assert (unphased.n, unphased.phased, unphased.summary.haplotypes) == (20, False, None)
    for label in ("x", "y"):
        one, other = phased.with_options(population=label), unphased.with_options(population=label)
        assert np.array_equal(one.allele_counts, other.allele_counts)
        assert np.array_equal(one.tally.mutations, other.tally.mutations)
        assert one.summary.pi == pytest.approx(other.summary.pi)
    for attribute in ("haplotypes", "counts", "gene_tree"):
        with pytest.raises(co.InputError, match=r"sample \d+, position \d+"):
            getattr(unphased, attribute)


def test_an_unclear_pattern_is_refused_until_it_is_settled():
    rows = ["RAAA", "ARAA", "AARA", "AAAA", "CCCC"]
    with pytest.raises(co.InputError, match="--ploidy"):
        co.Sample(rows, root="5")
    settled = [{"ploidy": 1}, {"inheritance": "y"}, {"ploidy": 2}, {"inheritance": "autosomal"}]
    assert [co.Sample(rows, root="5", **options).n for options in settled] == [4, 4, 8, 8]
