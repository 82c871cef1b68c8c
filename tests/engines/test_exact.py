"""The lumped programme, and the curves and estimates that are interpolated from it."""

import csv
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

import coalescent as co
import oracles
from coalescent import _core
from coalescent._util import memory as _memory
from oracles import from_branches, gene_trees, simulated


def exact(sample, theta, **options):
    return co.likelihood(sample, theta, method="exact", **options).log_likelihood


@pytest.fixture(scope="module")
def ward():
    return co.datasets.load("griffiths-tavare-1994")


def test_the_reference_values(ward):
    for root, truth in oracles.TABLE_1.items():
        assert exact(co.datasets.load("wakeley-2009", root=root), 2) == pytest.approx(truth, abs=1e-10)
    for theta, truth in oracles.GRIFFITHS_TAVARE.items():
        assert exact(ward, theta) == pytest.approx(truth, abs=1e-10)
    unrooted = ward.with_options(root="unknown")
    assert exact(unrooted, 4.8) == pytest.approx(oracles.GRIFFITHS_TAVARE_UNROOTED, abs=1e-10)


def test_other_programs_values(shared):
    with (shared / "peers/expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 7
    for row in rows:
        sample = co.read(shared / "peers" / row["file"])
        recursion = co.Recursion(sample)
        for value in (exact(sample, 4.8), recursion.log_likelihood(4.8)):
            assert value == pytest.approx(float(row["ln_p"]), abs=1e-10)
        assert recursion.num_configurations == int(row["configurations"])
        assert row["genealogies"] == "NA" or recursion.num_genealogies == int(row["genealogies"])


def test_the_values_published_in_1995(shared):
    curve = co.likelihood_curve(co.read(shared / "peers/gt1995.dat"), [1, 2, 4, 6, 8, 10], method="exact")
    published = [4.77e-12, 1.27e-11, 3.33e-12, 3.85e-13, 4.12e-14, 4.75e-15]
    assert [float(f"{p:.3g}") for p in np.exp(curve.log_likelihood)] == published


@given(gene_trees(most_nodes=9, most_copies=6), st.floats(-8, 8))
def test_the_two_engines_agree(sample, log_theta):
    theta = math.exp(log_theta)
    assert exact(sample, theta) == pytest.approx(co.Recursion(sample).log_likelihood(theta), abs=1e-10)


@pytest.mark.parametrize("theta", [1e-9, 1e-3, 7, 1e5, 1e9])
@pytest.mark.parametrize(
    ("ancestral", "branches"),
    [
        pytest.param(3000, [(1, 2)], id="binomials past 1e308"),
        pytest.param(600, [(2, 600)], id="two large pools"),
        pytest.param(2, [(1500, 3)], id="a long edge"),
        pytest.param(0, [(50, 10), (50, 1)], id="a deep split"),
        pytest.param(9, [(2, 3)] * 4 + [(1, 1)] * 3, id="identical subtrees"),
    ],
)
def test_nothing_underflows_or_overflows(ancestral, branches, theta):
    sample = from_branches(ancestral, branches)
    assert exact(sample, theta) == pytest.approx(
        co.Recursion(sample).log_likelihood(theta), abs=1e-9, rel=1e-13
    )


def test_identical_children_are_counted_rather_than_told_apart():
    star = from_branches(30, [(1, 1)] * 150 + [(2, 1)] * 5)
    sampled = co.likelihood(star, 60, method="mean-field", standard_error=0.003, random_seed=1)
    assert abs(exact(star, 60) - sampled.log_likelihood) < 4 * sampled.standard_error


def test_any_number_of_threads_gives_the_same_bits(ward):
    assert len({exact(ward, 3, num_threads=threads) for threads in (1, 2, 7)}) == 1


def test_the_papers_grid_takes_13_values(ward, monkeypatch):
    asked, original = [], _core.Lumped.log_likelihoods
    monkeypatch.setattr(
        _core.Lumped, "log_likelihoods", lambda *args: asked.extend(args[1]) or original(*args)
    )
    curve = co.likelihood_curve(ward, np.arange(10, 101) / 10, method="exact")
    assert len(asked) == 13
    for theta, truth in oracles.GRIFFITHS_TAVARE.items():
        assert curve.log_likelihood[curve.theta == theta] == pytest.approx(truth, abs=1e-8)
    assert (curve.standard_error == 0).all()


def test_a_wide_curve_is_interpolated_to_1e_8():
    sample, thetas = simulated(12, 3, 5, root="unknown"), np.geomspace(1e-6, 1e5, 1000)
    curve = co.likelihood_curve(sample, thetas, method="exact")
    assert curve.log_likelihood[::37] == pytest.approx(
        [exact(sample, theta) for theta in thetas[::37]], abs=1e-8
    )


def test_the_reference_mle(ward):
    fit = co.mle(ward, method="exact")
    assert (fit.theta, *fit.interval) == pytest.approx((4.864, 2.609, 8.653), abs=0.0005)


@pytest.mark.parametrize(
    "sample",
    [
        from_branches(1, [(9, 1)]),
        from_branches(0, [(4, 1)] * 12),
        from_branches(500, [(1, 1)]),
        simulated(15, 4, 2),
    ],
)
def test_the_mle_and_its_interval_to_1e_8(sample):
    fit = co.mle(sample, method="exact")

    def slope(theta):
        values = [exact(sample, theta * math.exp(0.002 * step)) for step in (-2, -1, 1, 2)]
        return np.dot(values, [1, -8, 8, -1])

    assert fit.theta == pytest.approx(optimize.brentq(slope, *fit.interval), rel=1e-8)
    assert fit.log_likelihood == pytest.approx(exact(sample, fit.theta), abs=1e-8)
    for end in fit.interval:
        assert fit.log_likelihood - exact(sample, end) == pytest.approx(1.920729410347, abs=1e-8)


def test_auto_counts_every_root_and_theta():
    sample = co.datasets.load("griffiths-tavare-1994")
    small = co.Sample(sample.haplotypes, np.ceil(sample.counts / 8))
    assert co.mle(co.datasets.load("wakeley-2009", root="unknown")).method == "exact"
    assert co.likelihood(small, 4).method == "exact"
    assert co.mle(small.with_options(root="unknown")).method == "mean-field"
    assert co.likelihood(small, 4, max_memory=1e-6).method == "mean-field"
    assert co.likelihood(simulated(100, 20, 1), 20).method == "mean-field"


def test_too_large_a_sum_is_refused_with_its_memory(ward):
    with pytest.raises(
        co.TooLargeError, match=r"about 0\.\d+ GB of memory, over the limit of 0.01 GB.*--max-memory"
    ):
        exact(ward, 4.8, max_memory=0.01)
    with pytest.raises(co.TooLargeError, match="over the limit of 2 GB"):
        exact(simulated(1000, 200, 1, root="unknown"), 200)


def test_long_edges_are_not_taken_to_need_much_memory():
    sample = from_branches(0, [(400, 1), (380, 1)])
    assert exact(sample, 300, max_memory=0.1) == pytest.approx(
        co.Recursion(sample).log_likelihood(300), abs=1e-9
    )


def test_a_raised_limit_cannot_pass_the_free_memory():
    with pytest.raises(co.TooLargeError, match="is free"):
        _memory.allowance(1e17, 1e9, "this", "not")
