"""The mean-field sampler against exact values: no bias, and honest errors."""

import csv
import math

import numpy as np
import pytest

import coalescent as co
import oracles
from coalescent.engines.importance.engine import Sampled
from coalescent.engines.options import RunOptions
from coalescent.models.model import Model
from oracles import assert_standard_normal, from_branches, simulated


def estimate(sample, theta, seed, **options):
    return co.likelihood(sample, theta, method="mean-field", random_seed=seed, **options)


def scores(sample, theta, truth, seeds=200):
    runs = [estimate(sample, theta, seed) for seed in range(seeds)]
    assert all(run.reliable and run.standard_error <= 0.01 for run in runs)
    return [(run.log_likelihood - truth) / run.standard_error for run in runs]


@pytest.mark.parametrize(
    ("name", "root", "theta", "truth"),
    [
        *(("wakeley-2009", root, 2, truth) for root, truth in oracles.TABLE_1.items()),
        *(("griffiths-tavare-1994", "zeros", *pair) for pair in oracles.GRIFFITHS_TAVARE.items()),
        ("griffiths-tavare-1994", "unknown", 4.8, oracles.GRIFFITHS_TAVARE_UNROOTED),
    ],
)
def test_a_million_draws_give_the_exact_value(name, root, theta, truth):
    run = estimate(co.datasets.load(name, root=root), theta, 1, draws=1_000_000)
    assert run.standard_error < 0.001
    assert abs(run.log_likelihood - truth) < 4 * run.standard_error


def test_random_trees_match_the_recursion():
    rng, found = np.random.default_rng(1), []
    for seed in range(1, 151):
        sample = simulated(int(rng.integers(3, 11)), 2.0, seed, root=["zeros", "unknown"][seed % 2])
        theta = math.exp(rng.uniform(-2, 3))
        run = estimate(sample, theta, seed, draws=20_000)
        found.append((run.log_likelihood - oracles.log_likelihood(sample, theta)) / run.standard_error)
    assert_standard_normal(found)


@pytest.mark.parametrize(
    ("ancestral", "branches", "root", "theta"),
    [
        pytest.param(3, [(1, 1)] * 5 + [(2, 1), (1, 2)], "unknown", 5, id="star"),
        pytest.param(0, [(50, 10), (50, 1)], "zeros", 1, id="deep split"),
        pytest.param(0, [(12, 4), (12, 3)], "unknown", 3, id="deep split, unknown root"),
        pytest.param(4, [(1, 2), (1, 1), (40, 1)], "unknown", 6, id="far outgroup"),
        pytest.param(150, [(1, 3)], "unknown", 0.5, id="more gaps than a table holds"),
    ],
)
def test_errors_are_standard_normal_over_seeds(ancestral, branches, root, theta):
    sample = from_branches(ancestral, branches, root=root)
    assert_standard_normal(scores(sample, theta, oracles.log_likelihood(sample, theta)))


@pytest.mark.parametrize(
    ("ancestral", "branches", "theta"),
    [
        pytest.param(2500, [(1, 400), (2, 90), (1, 7), (3, 1)], 1.5, id="the pace matters"),
        pytest.param(4, [(1, count) for count in range(1, 11)], 4, id="candidates in a polytomy"),
        pytest.param(0, [(1, count) for count in range(1, 11)], 4, id="and with no sequence of its own"),
    ],
)
def test_changing_the_waits_and_choosing_among_candidates_leave_no_bias(ancestral, branches, theta):
    sample = from_branches(ancestral, branches)
    truth = co.likelihood(sample, theta, method="exact").log_likelihood
    runs = [estimate(sample, theta, seed, draws=4_000_000 // (sample.n + 100)) for seed in range(4)]
    errors = [(run.log_likelihood - truth) / run.standard_error for run in runs]
    assert abs(np.mean(errors)) < 4 / math.sqrt(len(errors))


def test_the_share_of_draws_that_count_stays_high_in_a_large_sample():
    run = estimate(simulated(5000, 5, 1), 5, 1, draws=1024)
    assert run.ess > 0.4 * run.draws


@pytest.mark.parametrize("growth", [0, 20])
def test_changed_waits_give_the_right_times(growth):
    """Without variation, a genealogy from the prior has the weight exp(−θ · its length)."""
    n, theta, repeats = 200, 2, 40_000
    lineages = np.arange(n, 1, -1)
    clocks = np.cumsum(
        np.random.default_rng(1).exponential(size=(repeats, n - 1)) / lineages / (lineages - 1), 1
    )
    times = np.log1p(growth * clocks) / growth if growth else clocks
    weights = np.exp(-theta * (times.sum(axis=1) + times[:, -1]))
    tmrca = np.average(times[:, -1], weights=weights)
    error = np.linalg.norm(weights * (times[:, -1] - tmrca)) / weights.sum()

    sample = co.Sample([[0]], counts=[n])
    run = estimate(sample, theta, 1, growth=growth, draws=repeats)
    prior_error = weights.std() / weights.mean() / math.sqrt(repeats)
    assert abs(run.log_likelihood - math.log(weights.mean())) < 4 * math.hypot(
        run.standard_error, prior_error
    )
    found = co.mean(sample, theta, lambda batch: batch.tmrca, growth=growth, draws=repeats, random_seed=1)
    assert abs(found.mean - tmrca) < 4 * math.hypot(found.standard_error, error)


def test_errors_are_standard_normal_on_a_large_star_with_an_unknown_root(shared):
    sample = co.read(shared / "trees/star_n150.txt", root="unknown")
    truth = estimate(sample, 35, 1000, standard_error=0.0007)
    assert abs(truth.log_likelihood + 305.9759) < 4 * math.hypot(0.0023, truth.standard_error)
    assert_standard_normal(scores(sample, 35, truth.log_likelihood))


def test_an_unknown_root_is_at_least_as_likely_as_the_true_one():
    for seed in range(1, 16):
        sample = simulated(60, 400, seed, growth=1000)
        rooted, unrooted = (
            estimate(sample.with_options(root=root), 30, seed) for root in ("zeros", "unknown")
        )
        assert unrooted.log_likelihood > rooted.log_likelihood - 4 * math.hypot(0.01, 0.01)


def test_reference_trees(shared):
    with (shared / "trees/EXPECTED.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 13
    for row in rows:
        sample = co.read(shared / "trees" / row["file"], root=row["root"])
        huge_star = row["file"] == "star_n250_s934.txt"
        options = {"growth": float(row["growth"]), "draws": 200_000 if huge_star else None}
        run = estimate(sample, float(row["theta"]), 1, **options)
        error = math.hypot(run.standard_error, float(row["standard_error"]))
        assert run.reliable or huge_star
        assert abs(run.log_likelihood - float(row["log_likelihood"])) < 4 * error or not run.reliable, row


@pytest.mark.parametrize("theta", [1e-6, 1e-2, 1e3, 1e5])
@pytest.mark.parametrize("root", ["zeros", "unknown"])
def test_extreme_theta(theta, root):
    sample = co.datasets.load("wakeley-2009", root=root)
    run = estimate(sample, theta, 1)
    assert abs(run.log_likelihood - oracles.log_likelihood(sample, theta)) < 4 * run.standard_error


def test_every_fit_to_a_large_unrooted_star_is_good():
    """On the pilot's small tables nearly all of its draws are impossible, and must still rank the roots."""
    sample = oracles.simulated(600, 400, seed=7, growth=100, root="unknown")
    runs = [co.likelihood(sample, 270, draws=3000, random_seed=seed) for seed in range(8)]
    assert min(run.ess / run.draws for run in runs) > 0.2
    assert np.ptp([run.log_likelihood for run in runs]) < 6 * max(run.standard_error for run in runs)


def test_the_raw_log_weights_give_the_estimate():
    options = RunOptions.checked(method="mean-field", draws=3001, random_seed=1)
    estimates, log_weights = Sampled(co.datasets.load("griffiths-tavare-1994"), Model(), options).weigh(4.8)
    weights = np.exp(log_weights)
    assert weights.size == 3001
    assert math.log(weights.mean()) == pytest.approx(estimates.log_likelihood[0], abs=1e-9)
    assert weights.sum() ** 2 / (weights @ weights) == pytest.approx(estimates.ess[0])
