from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coalescent as co


def test_repeated_rows_are_merged_and_empty_ones_removed():
    sample = co.Sample([[1, 0, 0], [0, 0, 0], [0, 1, 1], [1, 0, 0]], counts=[2, 3, 0, 4], names="abcd")
    assert (sample.n, sample.num_sites, sample.length) == (9, 1, None)
    assert (sample.haplotypes.tolist(), sample.counts.tolist()) == ([[1], [0]], [6, 3])
    assert (sample.names, sample.row_haplotypes.tolist()) == (("a", "b", "d"), [0, 1, 0])


@pytest.mark.parametrize(
    "rows",
    [
        ["10", "00", "01"],
        np.array(["10", "00", "01"]),
        np.array([[1, 0, 0], [0, 0, 1]], bool).T,
        ((1.0, 0.0), (0.0, 0.0), (0.0, 1.0)),
    ],
)
def test_forms_of_rows(rows):
    assert co.Sample(rows).haplotypes.tolist() == [[1, 0], [0, 0], [0, 1]]


def test_a_sample_cannot_change():
    rows, counts = np.array([[1], [0]], np.uint8), np.array([2, 3])
    sample = co.Sample(rows, counts)
    rows[:], counts[:] = 0, 9
    assert (sample.with_options().num_sites, sample.with_options().n) == (1, 5)
    with pytest.raises(AttributeError):
        sample.root = "unknown"
    for array in (sample.haplotypes, sample.counts, sample.positions, sample.gene_tree.parents):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_mask_shortens_the_locus_and_can_be_lifted():
    masked = co.Sample(["AAAA", "CAC-"], mask=iter([3, 2, 99]))
    assert (masked.length, masked.positions.tolist(), masked.treatment.masked_sites) == (1, [1], (2, 3))
    assert any("not in the data: 99" in note for note in masked.notes)
    assert masked.with_options(root="consensus").mask == (2, 3, 99)
    assert masked.with_options(mask=None).length == 3


def test_an_outgroup_leaves_the_sample_and_can_return():
    sample = co.Sample(["AAA", "ACA", "GCT"], names=["a", "b", "far away"], root="far")
    assert (sample.names, sample.positions.tolist(), sample.length) == (("a", "b"), [2], 3)
    assert sample.with_options(root="unknown").n == 3


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("locus.fasta", {}, "use read"),
        (None, {}, "list of aligned strings"),
        ([], {}, "no sequences"),
        ([0, 1], {}, "lists of the numbers"),
        ([[0, 1], [0]], {}, "unequal lengths"),
        ([[0, 1], [2, 0]], {}, "row 2, column 1 holds 2"),
        ([[0], [np.nan]], {}, "holds nan"),
        ([[0], [1]], {"counts": [1]}, "2 numbers, one for each row"),
        ([[0], [1]], {"counts": [1, -1]}, "row 2 has -1"),
        ([[0], [1]], {"counts": [1.5, 1]}, "row 1 has 1.5"),
        ([[0], [1]], {"counts": ["a", 1]}, "whole numbers"),
        ([[0], [1]], {"counts": [10**9, 1]}, "limit"),
        ([[0], [1]], {"names": ["a"]}, "2 rows but 1 names"),
        ([[0], [1]], {"root": "x"}, "no row is named 'x'"),
        ([[0], [1]], {"root": 0}, "root must be"),
        ([[0], [1]], {"root": "1"}, "1 sequence besides the outgroup"),
        ([[0], [1], [1]], {"root": "a", "names": "aab"}, "2 rows are named"),
        (["A", "C"], {"root": "zeros"}, "needs 0/1 data"),
        (["A", "C"], {"conflicts": "ignore"}, "auto, split, drop, error"),
        (["A", "C"], {"recombining": "no"}, "True or False"),
        (["A", "C"], {"mask": 1}, "list of positions"),
        (["A", "C"], {"mask": [2]}, "none of the masked positions"),
        (["A", "C"], {"mask": [1]}, "no column is left"),
        (["A", "C"], {"mask": range(10**12)}, "limit"),
    ],
)
def test_bad_input(rows, options, message):
    with pytest.raises(co.InputError, match=message):
        co.Sample(rows, **options)


@given(st.lists(st.text("AACCG", min_size=6, max_size=6), min_size=2, max_size=9))
def test_summary_against_the_definitions(rows):
    columns = [column for column in zip(*rows, strict=True) if len(set(column)) > 1]
    biallelic = [column for column in columns if len(set(column)) == 2]
    differences = [sum(map(str.__ne__, a, b)) for a, b in combinations(rows, 2)]
    summary = co.Sample(rows).summary
    assert (summary.haplotypes, summary.variable_columns) == (len(set(rows)), len(columns))
    assert summary.multiallelic_columns == len(columns) - len(biallelic)
    assert summary.pi == pytest.approx(np.mean(differences))
    gametes = [len(set(zip(a, b, strict=True))) for a, b in combinations(biallelic, 2)]
    assert summary.conflicting_pairs == gametes.count(4)
