"""R̂ and effective sample sizes against closed forms, and the slow formulas of Vehtari et al. (2021)."""

import numpy as np
import pytest
from scipy import signal, stats

from coalescent.engines.mcmc.diagnostics import diagnose, effective_size


def autoregressive(correlation, length, seed=1):
    noise = np.random.default_rng(seed).normal(size=(4, length + 200))
    return signal.lfilter([1], [1, -correlation], noise)[:, 200:]


def normal_scores(draws):
    return stats.norm.ppf((stats.rankdata(draws).reshape(draws.shape) - 3 / 8) / (draws.size + 1 / 4))


def variances(draws):
    length = draws.shape[1]
    within = np.mean([np.var(chain, ddof=1) for chain in draws])
    between = length * np.var([np.mean(chain) for chain in draws], ddof=1)
    return within, (length - 1) / length * within + between / length


def slow_ess(draws):
    (within, pooled), length = variances(draws), draws.shape[1]
    centred = [chain - chain.mean() for chain in draws]

    def correlation(lag):
        covariance = np.mean([chain[: length - lag] @ chain[lag:] / length for chain in centred])
        return 1 - (within - covariance) / pooled if lag else 1

    time, least = -1, np.inf
    for lag in range(0, length - 1, 2):
        least = min(least, correlation(lag) + correlation(lag + 1))
        if least <= 0:
            break
        time += 2 * least
    return draws.size / time


@pytest.mark.parametrize("shape", [np.exp, np.round])
@pytest.mark.parametrize("correlation", [0.0, 0.7, 0.95])
def test_the_diagnosis_follows_the_slow_formulas(correlation, shape):
    draws = shape(autoregressive(correlation, 400) + 0.1 * np.arange(4)[:, None])
    halves = np.array([half for chain in draws for half in np.split(chain, 2)])
    spreads = [variances(normal_scores(each)) for each in (halves, abs(halves - np.median(halves)))]
    found = diagnose(draws)
    assert found.r_hat == pytest.approx(max(np.sqrt(pooled / within) for within, pooled in spreads))
    assert found.bulk_ess == pytest.approx(slow_ess(normal_scores(halves)))
    tails = [slow_ess(1.0 * (halves <= np.quantile(halves, share))) for share in (0.05, 0.95)]
    assert found.tail_ess == pytest.approx(min(tails))


@pytest.mark.parametrize("correlation", [-0.3, 0.0, 0.5, 0.9])
def test_the_effective_size_of_an_autoregression_is_known(correlation):
    draws = autoregressive(correlation, 100_000)
    assert effective_size(draws) == pytest.approx(
        draws.size * (1 - correlation) / (1 + correlation), rel=0.05
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda draws: draws + np.array([[0], [0], [0], [0.5]]),
        lambda draws: draws * np.array([[1], [1], [1], [2]]),
        lambda draws: draws + np.linspace(0, 1, draws.shape[1]),
        lambda draws: 0 * draws + np.arange(4)[:, None],
    ],
    ids=["a chain apart", "a wider chain", "a drift", "stuck chains"],
)
def test_r_hat_sees_chains_that_have_not_settled(spoil):
    draws = autoregressive(0.0, 1000)
    assert diagnose(draws).r_hat < 1.01 < diagnose(spoil(draws)).r_hat


def test_a_fixed_quantity_holds_nothing_up_and_a_few_draws_prove_nothing():
    fixed, few = diagnose(np.ones((4, 200))), diagnose(autoregressive(0.0, 5))
    assert (fixed.r_hat, fixed.ess, few.r_hat, few.ess) == (1, 800, np.inf, 0)
