"""Posteriors, model choice and checks, against closed forms, R's abc and brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from coalescent import InputError, abc
from coalescent.abc.fits.choice import PENALTY, multinomial
from coalescent.abc.fits.regression import Design, adjust
from coalescent.abc.fits.rejection import space_of

FIVE = ["pi", "ss", "D", "thetaH", "H"]


@pytest.fixture(scope="module")
def tutorial():
    return abc.Study("tutorial").simulate(path=None)


@pytest.fixture(scope="module")
def r_case(shared):
    rows = np.loadtxt(shared / "abc/reg/prior.tsv.gz")
    files = {
        name: pd.read_csv(shared / f"abc/rabc/{name}.tsv", sep="\t")
        for name in ("adjusted", "rejection", "scale", "postpr")
    }
    return rows, np.loadtxt(shared / "abc/reg/obs.tsv"), files


def normal_table(size=20_000, seed=1):
    rng = np.random.default_rng(seed)
    mu = rng.normal(size=size)
    return mu, rng.normal(mu), rng.normal(mu)


def assert_posterior(posterior, name, grid, density):
    """The mean and three points of the distribution function, within four standard errors."""
    mass = density / density.sum()
    mean = mass @ grid
    assert abs(posterior.mean[name] - mean) < 4 * np.sqrt(mass @ (grid - mean) ** 2 / posterior.ess)
    for share in (0.025, 0.5, 0.975):
        below = posterior.weights @ (posterior.samples[name] <= np.interp(share, mass.cumsum(), grid))
        assert abs(below - share) < 4 * np.sqrt(share * (1 - share) / posterior.ess)


@pytest.mark.parametrize("number", range(3))
def test_adjustment_matches_r(r_case, number):
    rows, observed, files = r_case
    r, scale = files["adjusted"].query(f"obs == {number} and nstats == 4"), files["scale"]["mad"].to_numpy()
    t, weights = rows[r.row, 1], r.weight.to_numpy()
    four = rows[r.row, 2:6] / scale[:4], observed[number, :4] / scale[:4], weights
    logit = special.logit((t - 0.05) / 1.45)
    ours = {
        "loclinear": adjust(t, *four, correct_variance=False),
        "loclinear_hcorr": adjust(t, *four),
        "loclinear_log": np.exp(adjust(np.log(t), *four, correct_variance=False)),
        "loclinear_logit_hcorr": 0.05 + 1.45 * special.expit(adjust(logit, *four)),
        "ridge": adjust(t, *four, "ridge-r", correct_variance=False),
    }
    for name, values in ours.items():
        np.testing.assert_allclose(values, r[name], atol=1e-8, err_msg=name)
    # H = pi - thetaH, up to the rounding of the file, and so must change nothing.
    five = adjust(t, rows[r.row, 2:] / scale, observed[number] / scale, weights)
    np.testing.assert_allclose(five, r.loclinear_hcorr, atol=1e-8)


def test_accepts_what_r_accepts_with_all_ties(r_case):
    rows, observed, files = r_case
    table = abc.Table.from_arrays({"T": rows[:, 1]}, dict(zip(FIVE, rows[:, 2:].T, strict=True)))
    np.testing.assert_allclose(space_of(table, FIVE, 0).scale, files["scale"]["mad"])
    for number, target in enumerate(observed):
        r, ours = (
            files["rejection"].query(f"obs == {number} and nstats == 5"),
            abc.fit(table, target, tolerance=0.025),
        )
        assert set(r["T"]) <= set(ours.unadjusted["T"])
        assert ours.distance == pytest.approx(r.distance.max())
        assert ours.redundant == ["H"]


def test_multinomial_regression_matches_r_and_scikit_learn(r_case):
    from sklearn.linear_model import LogisticRegression

    rows, observed, files = r_case
    for number, target in enumerate(observed):
        case = f"obs == {number} and nstats == 4"
        near = rows[files["rejection"].query(case).row]
        chances = multinomial(Design(near[:, 2:6], target[:4], np.ones(len(near))), near[:, 0].astype(int))
        chances /= np.bincount(rows[:, 0].astype(int))
        assert chances[1] / chances.sum() == pytest.approx(
            files["postpr"].query(case).mnlogistic_prob_B.item(), abs=2e-3
        )
    rng = np.random.default_rng(1)
    labels = rng.integers(0, 3, 3000)
    design = Design(rng.normal(labels[:, None] / 2, size=(3000, 2)), np.array([0.2, 1.0]), rng.random(3000))
    peer = LogisticRegression(C=1 / PENALTY, tol=1e-9).fit(design.rows, labels, 3000 * design.weights)
    np.testing.assert_allclose(multinomial(design, labels), peer.predict_proba([design.target])[0], atol=1e-4)


@pytest.mark.parametrize(("count", "guess"), [(1, 1), (300, 1), (300, 0.01), (60_000, 1)])
@pytest.mark.parametrize("names", [["ss"], FIVE])
def test_search_equals_sorting(names, count, guess):
    table = abc.simulate(abc.Study("tutorial").models, 60_000, random_seed=3)
    values, space = np.column_stack([table[name] for name in names]), space_of(table, names, None)
    targets = np.vstack([values[:5], values.max(axis=0), 1e9 * values.max(axis=0)][: 2 + (count == 60_000)])
    for target, near in zip(targets, space.nearest(targets, count, guess), strict=True):
        distances = np.linalg.norm((values - target) / space.scale, axis=1)
        expected = np.flatnonzero(distances <= np.sort(distances)[count - 1] * (1 + 1e-9) + 1e-12)
        assert np.array_equal(np.sort(near.models * 30_000 + near.rows), expected)


@pytest.mark.parametrize("way", ["rejection", "loclinear", "smc", "smc-rejection"])
def test_theta_from_segregating_sites(way):
    n, sites, prior = 6, 9, stats.gamma(2, scale=4)
    model, grid, k = (
        abc.Model("6 -t {theta}", {"theta": prior}),
        np.linspace(0.01, 60, 6000),
        np.arange(1, n)[:, None],
    )
    # Tavaré (1984), equation 9.5.
    terms = (-1.0) ** (k - 1) * special.comb(n - 2, k - 1) * (grid / (k + grid)) ** (sites + 1)
    if way.startswith("smc"):
        method = "rejection" if way == "smc-rejection" else "loclinear"
        posterior = abc.smc(
            model, {"ss": sites}, 10**6, particles=3000, statistics=["ss"], method=method, random_seed=1
        )
        assert posterior.distance == 0
    else:
        table = abc.simulate(model, 200_000, random_seed=1)
        posterior = abc.fit(table, {"ss": sites}, method=way)
        assert posterior.accepted == np.count_nonzero(table["ss"] == sites)
    assert_posterior(posterior, "theta", grid, prior.pdf(grid) * (n - 1) / grid * terms.sum(axis=0))


def test_smc_reaches_a_narrow_posterior_under_a_constraint():
    def noisy(a, b, k, rng):
        return rng.normal([a, b], 0.05)

    priors = {"a": stats.uniform(0, 10), "b": stats.uniform(0, 10), "k": stats.randint(0, 2)}
    posterior = abc.smc(
        abc.Model(noisy, priors, constraints="b < a"), [6, 2], 30_000, particles=300, random_seed=1
    )
    grid = np.linspace(5, 7, 2000)
    assert_posterior(posterior, "a", grid, stats.norm.pdf(grid, 6, 0.05))
    assert abs(posterior.mean["k"] - 0.5) < 4 * 0.5 / np.sqrt(posterior.ess)


def test_coin_and_updating():
    def toss(p, rng):
        return {"heads": rng.binomial(10, p)}

    grid = np.linspace(0, 1, 2000)
    first = abc.fit(
        abc.simulate(abc.Model(toss, {"p": stats.uniform()}), 30_000, random_seed=1), {"heads": 3}
    )
    assert_posterior(first, "p", grid, stats.beta.pdf(grid, 4, 8))
    second = abc.fit(abc.simulate(abc.Model(toss, first), 3000, random_seed=2), {"heads": 4})
    assert_posterior(second, "p", grid, stats.beta.pdf(grid, 8, 14))
    heads = abc.predict(first, 2000, random_seed=1).statistics["heads"]
    exact = stats.betabinom(10, 4, 8)
    assert abs(heads.mean() - exact.mean()) < 4 * exact.std() * np.sqrt(1 / 2000 + 1 / first.ess)


@pytest.mark.parametrize("method", ["loclinear", "ridge"])
def test_regression_corrects_a_wide_tolerance_despite_useless_statistics(method):
    mu, x, y = normal_table()
    columns = {"x": x, "y": y, "sum": (x + y).round(6), "constant": np.full(len(x), 0.1)}
    table = abc.Table.from_arrays({"mu": mu}, columns, bounds={"mu": (-np.inf, np.inf)})
    posterior, grid = abc.fit(table, [1, 2, 3, 0.1], tolerance=0.3, method=method), np.linspace(-3, 5, 4000)
    assert posterior.redundant == ["sum", "constant"]
    exact = stats.norm(1, 3**-0.5)
    assert_posterior(posterior, "mu", grid, exact.pdf(grid))
    assert abs(posterior.sd["mu"] / exact.std() - 1) < 4 / np.sqrt(2 * posterior.ess)
    assert exact.pdf(posterior.mode["mu"]) > 0.9 * exact.pdf(1)


def test_row_order_does_not_matter():
    mu, x, y = normal_table()
    tables = [
        abc.Table.from_arrays({"mu": mu[order]}, {"x": x[order].round(), "y": y[order].round()})
        for order in (np.arange(len(mu)), np.argsort(mu))
    ]
    one, other = (abc.fit(table, [2, -1], accept=500) for table in tables)
    assert one.accepted == other.accepted > 500
    assert one.interval["mu"] == pytest.approx(other.interval["mu"])


def test_posterior_keeps_to_the_prior():
    priors = {"T1": stats.uniform(0.1, 1), "T2": stats.uniform(0.1, 1), "theta": stats.expon(scale=5)}
    model = abc.Model(
        "8 -t {theta} -eN {T2} 0.2 -eN {T1} 2", priors, constraints="T2 < T1", derived={"years": "4e4 * T1"}
    )
    table = abc.simulate(model, 20_000, random_seed=1)
    observed = {"pi": 1.0, "ss": 4}
    draws = abc.fit(table, observed, tolerance=0.5).samples
    assert (
        (draws["T2"] >= 0.1) & (draws["T2"] < draws["T1"]) & (draws["T1"] <= 1.1) & (draws["theta"] > 0)
    ).all()
    np.testing.assert_allclose(draws["years"], 4e4 * draws["T1"])
    assert abc.fit(table, observed, tolerance=0.5, transform={"T1": "tangent"}).samples["T1"].max() <= 1.1
    assert "outside the prior" in " ".join(abc.fit(table, observed, tolerance=0.5, transform="none").notes)
    with pytest.raises(InputError, match="two bounds"):
        abc.fit(table, observed, transform="logit")


@pytest.mark.parametrize("method", ["counts", "regression", "forest"])
def test_model_choice_with_unequal_rows(method):
    rng, labels = np.random.default_rng(1), np.repeat(["a", "b"], [20_000, 5000])
    table = abc.Table.from_arrays(
        {}, {"heads": rng.binomial(4, np.where(labels == "a", 0.5, 0.7))}, model=labels
    )
    choice = abc.choose_model(table, [3], method=method, prior={"a": 3, "b": 1}, random_seed=1)
    factor = stats.binom.pmf(3, 4, 0.7) / stats.binom.pmf(3, 4, 0.5)
    error = np.sqrt(sum(1 / count for count in choice.accepted.values()))
    assert abs(np.log(choice.bayes_factors["b"]["a"] / factor)) < 4 * error
    assert choice.probabilities["b"] == pytest.approx(1 / (1 + 3 / choice.bayes_factors["b"]["a"]))


def test_tutorial_is_calibrated(tutorial):
    check = abc.validate(tutorial, 2000, random_seed=2)
    assert 0.93 <= check.coverage["T"] <= 0.97
    assert check.accuracy >= 0.9
    assert [sum(row.values()) for row in check.confusion.values()] == [1000, 1000]
    assert check.by_model["A"]["error"]["T"] < check.by_model["B"]["error"]["T"]


def test_validation_leaves_the_row_out():
    rng = np.random.default_rng(1)
    table = abc.Table.from_arrays(
        {"p": rng.random(400)}, {"noise": rng.random(400)}, model=np.arange(400) % 2
    )
    for choice in ("counts", "forest"):
        check = abc.validate(table, 200, accept=1, choice=choice, random_seed=1)
        assert check.coverage["p"] == 0
        assert abs(check.accuracy - 0.5) < 4 * 0.5 / np.sqrt(200)


def test_comparison_finds_the_informative_statistic():
    mu, x, _ = normal_table()
    table = abc.Table.from_arrays({"mu": mu}, {"x": x, "noise": normal_table(seed=2)[0]})
    both = abc.compare(
        table, 300, statistics={"x": ["x"], "noise": ["noise"]}, transforms=["none"], random_seed=1
    )
    # Var(mu | x) is half of Var(mu); the error is a ratio of two mean squares.
    assert abs(np.log(both["x", "none"].error["mu"] / 0.5)) < 4 * np.sqrt(2 / 300)
    assert both["noise", "none"].error["mu"] > 0.9
    assert np.array_equal(both["x", "none"].truth["mu"], both["noise", "none"].truth["mu"])


def test_far_observations_are_refused_and_fit_badly():
    mu, x, y = normal_table()
    table = abc.Table.from_arrays({"mu": mu}, {"x": x, "y": x + y / 100})
    for far in ([30, 30], [3, -3]):
        with pytest.raises(InputError, match="far outside"):
            abc.fit(table, far)
        assert "extrapolation" in abc.fit(table, far, extrapolate=True).notes[0]
        assert abc.goodness_of_fit(table, far, 50, random_seed=1).p_value < 0.05
    assert abc.goodness_of_fit(table, [0.3, 0.3], 50, random_seed=1).p_value > 0.3


@pytest.mark.parametrize(
    "options",
    [
        {"model": None},
        {"model": "C"},
        {"accept": 5, "tolerance": 0.1},
        {"tolerance": 0},
        {"accept": 10**7},
        {"method": "magic"},
        {"transform": {"U": "log"}},
        {"level": 95},
        {"statistics": ["H"]},
        {"statistics": ["x"]},
        {"observed": {"Pi": 1}},
        {"observed": [1, 2]},
        {"observed": {"pi": np.nan}},
        {"observed": {"pi": 1e300}},
    ],
)
def test_bad_options(tutorial, options):
    with pytest.raises(InputError):
        abc.fit(tutorial, **({"observed": {"pi": 3}, "model": "B"} | options))
