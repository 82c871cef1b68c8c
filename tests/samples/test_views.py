"""The finite-sites view of a sample, and the sites to which each view's rates refer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coalescent as co

BITS = {"A": 1, "C": 2, "G": 4, "T": 8, "R": 5, "Y": 10, "N": 15, "-": 15}


@given(st.lists(st.text("AAACCGTRYN-", min_size=5, max_size=5), min_size=2, max_size=5))
def test_both_views_against_their_definitions(rows):
    sample, columns = co.Sample(rows, ploidy=1), list(zip(*rows, strict=True))
    observed = [at for at, column in enumerate(columns) if set(column) - set("N-")]
    assert sample.patterns.cells.tolist() == [[BITS[row[at]] for at in observed] for row in rows]
    assert sample.patterns.positions.tolist() == [at + 1 for at in observed]
    assert (sample.patterns.length, sample.patterns.unlisted_sites) == (len(observed), 0)
    complete = [column for column in columns if set(column) <= set("ACGT")]
    lost = [column for column in columns if column not in complete and len(set(column) & set("ACGT")) > 1]
    assert sample.loses_variable_columns == bool(lost)
    if complete:
        locus = sum(set(column) != {"-"} for column in columns)
        assert (sample.length, sample.analysed_share) == (len(complete), len(complete) / locus)
    else:
        with pytest.raises(co.InputError, match="no column is left"):
            sample.gene_tree  # noqa: B018


def test_the_outgroup_and_a_mask():
    patterns = co.Sample(["ACGT", "AC-A", "RCGA"], [2, 3, 1], names="abo", root="o", mask=[2]).patterns
    assert (patterns.outgroup.tolist(), patterns.counts.tolist()) == ([5, 4, 1], [2, 3])
    assert (patterns.length, patterns.analysed_share) == (3, 0.75)


def test_unlisted_sites_lose_the_share_that_listed_ones_do():
    rows, positions = ["0000", "1111", "1?00"], [10, 30, 60, 90]
    sample = co.Sample(rows, positions=positions, length=100)
    assert (sample.length, sample.analysed_share) == (75, 0.75)
    # In one column of four, two sequences show two thirds of the mutations that three would.
    assert (sample.patterns.length, sample.patterns.unlisted_sites) == (92, 88)
    assert sample.patterns.pairwise_coverage.sites == 100
    assert co.Sample(rows, positions=positions).analysed_share == 0.75
    masked = sample.with_options(mask=range(1, 51))
    assert (masked.length, masked.analysed_share) == (50, 0.5)


def test_declarations():
    rows = np.eye(3)
    assert not co.Sample(rows, inheritance="mitochondrial").recombining
    assert co.Sample(rows, inheritance="y").with_options(inheritance="x").recombining
    assert (co.Sample(rows).has_counts, co.Sample(rows, [1, 1, 1]).has_counts) == (False, True)
    assert co.datasets.load("wakeley-2009", pool=True).with_options().source == "wakeley-2009"
    for options in ({"inheritance": "plastid"}, {"pool": "yes"}):
        with pytest.raises(co.InputError):
            co.Sample(rows, **options)
