"""Curves, the MLE, stop rules and reliability."""

import json
import math

import numpy as np
import pytest
from scipy import stats

import coalescent as co
import oracles
from coalescent.engines.importance import reliability, runs
from oracles import assert_standard_normal, from_branches, simulated

SAMPLED = {"method": "mean-field"}


@pytest.fixture(scope="module")
def ward():
    return co.datasets.load("griffiths-tavare-1994")


def test_a_curve_has_honest_errors_at_every_theta(ward):
    thetas, truth = np.array(list(oracles.GRIFFITHS_TAVARE.items())[::-1]).T
    curves = [co.likelihood_curve(ward, thetas, random_seed=seed, **SAMPLED) for seed in range(200)]
    for column in np.transpose([(curve.log_likelihood - truth) / curve.standard_error for curve in curves]):
        assert_standard_normal(column)


def test_a_wide_fine_curve_draws_afresh_and_matches_the_recursion():
    sample = from_branches(2, [(30, 3), (25, 2), (4, 1)])
    thetas = np.geomspace(1e-3, 1e4, 500)
    curve = co.likelihood_curve(sample, thetas, random_seed=1, **SAMPLED)
    assert curve.standard_error.max() <= 0.01
    for index in range(0, 500, 33):
        error = curve.log_likelihood[index] - oracles.log_likelihood(sample, thetas[index])
        assert abs(error) < 4 * curve.standard_error[index]


def test_a_curve_shares_out_the_draws_that_it_is_given():
    sample = simulated(50, 40, 1)
    curve = co.likelihood_curve(sample, np.arange(1, 300), draws=100_000, random_seed=1, **SAMPLED)
    assert curve.draws == 100_000
    assert curve.reliable


def test_the_mle_and_its_monte_carlo_error(ward):
    fits = [co.mle(ward, random_seed=seed, **SAMPLED) for seed in range(200)]
    found = np.array([(fit.theta, *fit.interval) for fit in fits])
    # The reference values are rounded to 0.001.
    assert (abs(found.mean(axis=0) - [4.864, 2.609, 8.653]) < 0.0005 + 4 * found.std(axis=0) / 200**0.5).all()
    assert_standard_normal([(fit.theta - found[:, 0].mean()) / fit.theta_error for fit in fits])


@pytest.mark.parametrize(("mutations", "level"), [(1, 0.95), (7, 0.5), (60, 0.999)])
def test_two_sequences_have_the_closed_form(mutations, level):
    fit = co.mle(from_branches(1, [(mutations, 1)], root="unknown"), level=level, random_seed=1, **SAMPLED)

    def geometric(theta):
        return mutations * math.log(theta) - (mutations + 1) * math.log1p(theta)

    assert fit.theta == pytest.approx(mutations, rel=0.005)
    for end in fit.interval:
        assert geometric(mutations) - geometric(end) == pytest.approx(stats.chi2.ppf(level, 1) / 2, abs=0.005)


def test_the_mle_of_a_star_is_found_far_from_watterson():
    sample = from_branches(0, [(3, 1)] * 7)
    best, fit = co.mle(sample, method="exact").theta, co.mle(sample, random_seed=1, **SAMPLED)
    assert best > 1.5 * 21 / 2.45
    assert abs(fit.theta - best) < 4 * fit.theta_error + 0.001 * best


def test_a_grid_sets_the_curve_but_does_not_confine_the_estimate(ward):
    fit = co.mle(ward, grid=(1, 2, 0.1), random_seed=1)
    assert fit.curve.theta.tolist() == [tenths / 10 for tenths in range(10, 21)]
    assert fit.theta == pytest.approx(4.864, abs=0.03)


def test_no_variation_gives_zero_and_an_upper_limit():
    sample = co.Sample(["ACGT"] * 6)
    fit = co.mle(sample)
    assert (fit.theta, fit.interval[0], fit.log_likelihood, fit.mutations) == (0, 0, 0, 0)
    assert oracles.log_likelihood(sample, fit.interval[1]) == pytest.approx(-1.920729, abs=1e-6)


def test_a_seed_gives_the_same_bits_on_any_threads():
    sample = simulated(120, 15, 3, root="unknown")

    def bits(threads):
        options = {"random_seed": 5, "num_threads": threads, **SAMPLED}
        fixed, fit = co.likelihood(sample, 12, draws=3001, **options), co.mle(sample, **options)
        return fixed.log_likelihood, fixed.ess, fixed.draws, fit.theta, fit.interval, fit.draws

    assert bits(1) == bits(2) == bits(7)


def test_an_unseeded_run_records_the_seed_that_repeats_it(ward):
    first, second = (co.likelihood(ward, 3, **SAMPLED) for _ in range(2))
    assert first.log_likelihood != second.log_likelihood
    assert (
        co.likelihood(ward, 3, random_seed=first.random_seed, **SAMPLED).log_likelihood
        == first.log_likelihood
    )


@pytest.mark.parametrize("budget", [{"draws": 1}, {"draws": 50}, {"seconds": 1e-9, "num_threads": 1}])
def test_too_small_a_budget_returns_and_says_so(ward, budget, monkeypatch):
    # The shortest run is one block of 128 draws, which on these data has an ESS just over the usual limit.
    monkeypatch.setattr(reliability, "MIN_ESS", 200)
    for result in (
        co.likelihood(ward, 4.8, random_seed=1, **budget, **SAMPLED),
        co.mle(ward, random_seed=1, **budget, **SAMPLED),
    ):
        assert not result.reliable
        assert "UNRELIABLE" in str(result)
        assert "effective sample size" in result.notes[0]
        assert math.isfinite(json.loads(json.dumps(result.to_dict(), allow_nan=False))["log_likelihood"])


def test_the_default_fails_rather_than_return_a_rough_value(ward, monkeypatch):
    monkeypatch.setattr(runs, "MAX_EVENTS", 1)
    monkeypatch.setattr(runs, "MAX_DRAWS", 800)
    with pytest.raises(co.UnreliableError, match=r"after [\d,]+ draws.* --draws"):
        co.likelihood(ward, 4.8, random_seed=1, **SAMPLED)


@pytest.mark.parametrize("shape", [-0.3, 0.2, 0.8])
def test_the_tail_shape_of_pareto_weights(shape):
    weights = 1 + stats.genpareto.rvs(shape, size=(100, 512), random_state=1)
    found = [reliability.tail_shape(np.sort(row)[::-1]) for row in weights]
    assert np.mean(found) == pytest.approx(shape, abs=4 * np.std(found) / 10)


@pytest.mark.parametrize("shape", [0.2, 0.5, 0.6, 0.9])
def test_heavy_tails_get_honest_errors_or_are_doubted(shape):
    rng, draws, scores, doubted = np.random.default_rng(1), 200_000, [], 0
    for _ in range(200):
        weights = np.sort(rng.pareto(1 / shape, draws))[::-1]
        total = weights.sum()
        widening, reason = reliability.judge(
            total**2 / (weights @ weights), draws, np.log(weights[:512] / total)
        )
        doubted += reason is not None
        if reason is None:
            scores.append((weights.mean() - shape / (1 - shape)) / (widening * weights.std() / draws**0.5))
    if shape > reliability.MAX_TAIL_SHAPE:
        assert doubted >= 198
    else:
        assert abs(np.sqrt(np.mean(np.square(scores))) - 1) < 4 / math.sqrt(2 * len(scores))


@pytest.mark.parametrize(
    ("theta", "options", "cause"),
    [
        *((bad, {}, "θ") for bad in (0, -1, math.nan, math.inf, "4", 1e30, None)),
        (1, {"draws": 0}, "draws"),
        (1, {"draws": 1.5}, "draws"),
        (1, {"seconds": -1}, "seconds"),
        (1, {"draws": 10, "standard_error": 0.1}, "either"),
        (1, {"num_threads": 0}, "threads"),
        (1, {"random_seed": -1}, "seed"),
        (1, {"method": "guess"}, "mean-field"),
    ],
)
def test_bad_options_name_their_cause(ward, theta, options, cause):
    with pytest.raises(co.InputError, match=cause):
        co.likelihood(ward, theta, **options)


@pytest.mark.parametrize("grid", [(1, 2), (2, 1, 0.1), (0, 1, 0.1), (1, 2, 0), (1, 1e6, 1e-3), 3])
def test_bad_grids_are_refused(ward, grid):
    with pytest.raises(co.InputError, match="grid"):
        co.mle(ward, grid=grid)


def test_the_plot_shows_the_curve_and_the_estimate(ward):
    from matplotlib.figure import Figure

    fit = co.mle(ward, random_seed=1)
    lines = fit.plot(Figure().subplots()).lines
    assert np.array_equal(lines[0].get_ydata(), fit.curve.log_likelihood)
    assert lines[-1].get_xdata()[0] == fit.theta
