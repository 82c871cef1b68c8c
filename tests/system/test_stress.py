"""Extreme samples and values give a right answer or one clear error."""

import math

import numpy as np
import pytest

import coalescent as co
from oracles import from_branches, simulated

THETAS = [1e-6, 1e-2, 5, 1e3, 1e5]
WARD = "griffiths-tavare-1994"


def assert_close(sampled, expected):
    assert sampled.reliable
    assert abs(sampled.log_likelihood - expected) <= 4 * sampled.standard_error + 1e-6


@pytest.mark.parametrize("theta", THETAS)
@pytest.mark.parametrize("method", ["auto", "exact", "mean-field", "egt", "sd", "huw", "singleton"])
def test_two_sequences(method, theta):
    """The differences are geometric, and each falls on either branch."""
    sample = co.Sample([[1, 1, 0], [0, 0, 1]])
    expected = math.log(2 * 3 / 2**3 * theta**3 / (1 + theta) ** 4)
    assert_close(co.likelihood(sample, theta, method=method, random_seed=1), expected)


@pytest.mark.parametrize("theta", THETAS)
@pytest.mark.parametrize("n", [2, 20_000])
def test_no_sites(n, theta):
    sample, expected = co.Sample([[0]], [n]), -np.log1p(theta / np.arange(1, n)).sum()
    assert_close(co.likelihood(sample, theta), expected)
    assert_close(
        co.likelihood(sample, theta, method="mean-field", standard_error=0.1, random_seed=1), expected
    )


def test_the_tmrca_of_twenty_thousand_equal_sequences():
    lineages = np.arange(2, 20_001)
    past = co.ancestry(co.Sample([[0]], [20_000]), 2, standard_error=0.05, random_seed=1)
    assert abs(past.tmrca.mean - (1 / lineages / (lineages + 1)).sum()) < 4 * past.tmrca.sd / math.sqrt(
        past.ess
    )


def test_twenty_thousand_sequences():
    sample = simulated(20_000, 5, seed=1)
    fit = co.mle(sample, standard_error=0.07, random_seed=1)
    assert fit.interval[0] < 5 < fit.interval[1]
    for method, message in (("exact", "GB of memory"), ("huw", "at most 10000")):
        with pytest.raises(co.InputError, match=message):
            co.likelihood(sample, 5, method=method)


@pytest.mark.parametrize(
    ("ancestral", "branches", "thetas"),
    [(6, [(5000, 4)], [500, 1e5]), (20, [(1, 1)] * 1000, [1e-6, 500, 1e5])],
    ids=["5,000 sites on one edge", "1,000 children"],
)
def test_long_and_wide_trees(ancestral, branches, thetas):
    sample = from_branches(ancestral, branches)
    for theta in thetas:
        sampled = co.likelihood(sample, theta, method="mean-field", standard_error=0.03, random_seed=1)
        assert_close(sampled, co.likelihood(sample, theta, method="exact").log_likelihood)
    past = co.ancestry(sample, 500, standard_error=0.05, random_seed=1)
    assert len(past.mutation_ages) == sample.num_sites
    assert max(age.mean for age in past.mutation_ages) < past.tmrca.mean
    assert co.TreeDiagram(sample).newick().count(",") == len(branches)


def test_a_hopeless_theta_is_one_error():
    with pytest.raises(co.UnreliableError, match="effective sample size"):
        co.likelihood(
            from_branches(6, [(1500, 4)]), 1e-6, method="mean-field", standard_error=0.2, random_seed=1
        )


@pytest.mark.parametrize("theta", ["0", "-1", "nan", "inf", "1e-400", "1e10"])
@pytest.mark.parametrize("command", ["likelihood", "ancestry", "compare", "count"])
def test_an_impossible_theta_is_one_error(cli, command, theta):
    outcome = cli(command, "wakeley-2009", f"--theta={theta}")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert "θ must be" in outcome.err


@pytest.mark.parametrize("theta", ["-1", "nan", "inf"])
def test_the_simulator_refuses_an_impossible_theta(cli, theta):
    outcome = cli("ms", 4, 1, "-t", theta)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_running_out_of_memory_is_one_error(cli, monkeypatch):
    monkeypatch.setattr("coalescent.cli.mle.mle", lambda *_, **__: np.empty(2**60, np.uint8))
    outcome = cli("mle", WARD)
    assert (outcome.status, outcome.err) == (1, "coalescent: out of memory\n")
