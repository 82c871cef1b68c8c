import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import coalescent as co
import oracles
from coalescent.inference.growth import growth_p_value

GT, SMALL = co.datasets.load("griffiths-tavare-1994"), co.datasets.load("wakeley-2009")


def pair(differences):
    return co.Sample([[1] * differences + [0], [0] * (differences + 1)], root="unknown")


def pair_log_likelihood(differences, theta, growth):
    """Two sequences differ at a Poisson number of sites, given when they meet."""

    def chance(wait):
        mean = 2 * theta * (math.log1p(growth * wait) / growth if growth else wait)
        return 2 * math.exp(-2 * wait - mean) * mean**differences / math.factorial(differences)

    # With variation, either sequence may be the first.
    return math.log((2 if differences else 1) * integrate.quad(chance, 0, 40, points=[0.01, 0.1, 1, 5])[0])


def test_reference_value():
    run = co.likelihood(SMALL, 2, growth=6, standard_error=0.001, random_seed=1)
    assert abs(run.log_likelihood + 10.3456) < 4 * math.hypot(run.standard_error, 0.0003)
    assert run.growth == 6


def test_surface_against_quadrature():
    thetas, growths = [1, 2, 3, 5, 9], [0, 0.5, 1, 3, 10, 100]
    surface = co.likelihood_surface(pair(4), thetas, growths, standard_error=0.003, random_seed=2)
    exact = [[pair_log_likelihood(4, theta, growth) for theta in thetas] for growth in growths]
    assert (np.abs(surface.log_likelihood - exact) < 4.5 * surface.standard_error + 1e-6).all()


def test_a_surface_reuses_draws():
    thetas, growths = np.linspace(5, 8, 10), np.linspace(2, 6, 10)
    surface = co.likelihood_surface(GT, thetas, growths, random_seed=3)
    single = co.likelihood(GT, thetas[3], growth=growths[7], random_seed=4)
    assert abs(surface.log_likelihood[7, 3] - single.log_likelihood) < 4 * math.hypot(0.01, 0.01)
    assert surface.draws < 20 * single.draws


def test_joint_estimate_against_quadrature():
    counts = [3, 9, 5, 1, 7, 12, 6, 4, 0, 8, 5, 6]

    def profile(growth):
        def fall(log):
            return -sum(pair_log_likelihood(k, math.exp(log), growth) for k in counts)

        return -optimize.minimize_scalar(fall, bounds=(0, 12), method="bounded").fun

    fit = co.mle([pair(k) for k in counts], fit_growth=True, standard_error=0.002, random_seed=5)
    top = -optimize.minimize_scalar(lambda x: -profile(math.expm1(x)), bounds=(0, 8), method="bounded").fun
    error = 4 * fit.standard_error
    assert fit.log_likelihood == pytest.approx(top, abs=error)
    assert profile(fit.growth) == pytest.approx(top, abs=error)
    assert profile(fit.growth_interval[0]) == pytest.approx(top - 1.9207, abs=2 * error)
    assert fit.statistic == pytest.approx(2 * (top - profile(0)), abs=3 * error)
    assert fit.p_value == growth_p_value(fit.statistic, 12)


def test_the_law_of_the_statistic():
    assert growth_p_value(3, 10**12) == pytest.approx(stats.chi2(1).sf(3) / 2, rel=1e-4)
    samples = [each for each in co.simulate("20 -t 6", 200, random_seed=9) if each.num_sites]
    fits = [co.mle(each, fit_growth=True, level=0.5, draws=500, random_seed=1) for each in samples]
    # Plain χ² gives about a half here.
    assert abs(np.mean([fit.p_value < 0.3 for fit in fits]) - 0.3) < 3 * math.sqrt(0.3 * 0.7 / len(fits))


def test_a_star_does_not_bound_growth(cli):
    fit = co.mle(co.Sample(np.eye(12, dtype=int)), fit_growth=True, random_seed=6)
    assert fit.growth == fit.growth_interval[1] == fit.theta == fit.interval[1] == math.inf
    assert fit.growth_interval[0] > 1
    assert fit.to_dict()["growth"] is None
    assert "no finite estimate" in str(fit)


def test_a_deep_split_puts_the_estimate_on_the_boundary():
    fit = co.mle(co.Sample([[1] * 12, [0] * 12], counts=[6, 6]), fit_growth=True, random_seed=7)
    assert (fit.growth, fit.growth_interval[0], fit.p_value) == (0, 0, 1)


def test_a_profile_that_falls_at_once_is_still_interpolated():
    loci = [pair(0), pair(0), pair(0), pair(40)] * 15
    fit = co.mle(loci, fit_growth=True, draws=300, random_seed=7)
    assert (fit.growth, fit.growth_interval[0]) == (0, 0)
    assert 0 < fit.growth_interval[1] < 0.2


@pytest.mark.parametrize("method", ["exact", "sd", "egt", "huw"])
def test_methods_without_growth_say_so(method):
    with pytest.raises(co.InputError, match="cannot handle growth"):
        co.likelihood(SMALL, 2, growth=1, method=method)


@pytest.mark.parametrize("growth", [-0.1, math.nan, math.inf, "fast"])
def test_bad_growth(growth):
    with pytest.raises(co.InputError, match="growth"):
        co.likelihood(SMALL, 2, growth=growth)


def test_loci_multiply():
    other = oracles.simulated(8, 3, 1)
    loci = co.Loci([SMALL, other], rates=[1, 2.5])

    def exact(theta):
        return oracles.log_likelihood(SMALL, theta) + oracles.log_likelihood(other, 2.5 * theta)

    assert co.likelihood(loci, 1.3, method="exact").log_likelihood == pytest.approx(exact(1.3))
    for method in ("exact", "mean-field"):
        fit = co.mle(loci, method=method, random_seed=8)
        top = -optimize.minimize_scalar(lambda theta: -exact(theta), bounds=(0.1, 20), method="bounded").fun
        heights = [exact(fit.theta), *(exact(end) + 1.9207 for end in fit.interval)]
        assert heights == pytest.approx([top] * 3, abs=2e-3 + 6 * fit.standard_error)
    with pytest.raises(co.InputError, match="2 loci but 1 rates"):
        co.Loci([SMALL, other], [1])


def test_loci_without_variation():
    same = co.Sample(np.zeros((2, 1), int))
    assert co.mle([same] * 3).interval == pytest.approx((0, math.expm1(1.920729 / 3)), rel=1e-4)
    limit = co.mle(same, growth=5, random_seed=1).interval[1]
    assert pair_log_likelihood(0, limit, 5) == pytest.approx(-1.9207, abs=0.04)


@pytest.mark.parametrize(
    "prior", [None, stats.uniform(1, 3), stats.lognorm(0.02, scale=9), stats.expon(0, 50)]
)
def test_posterior_against_quadrature(prior):
    found = co.posterior(SMALL, prior, method="exact")
    thetas = np.geomspace(*((1, 4) if prior and prior.dist.name == "uniform" else (1e-3, 3e3)), 50_001)
    mass = np.exp(co.likelihood_curve(SMALL, thetas[::50], method="exact").log_likelihood)
    mass = np.interp(thetas, thetas[::50], mass) * (thetas * prior.pdf(thetas) if prior else 1)
    assert found.mean == pytest.approx(mass @ thetas / mass.sum(), rel=2e-3)
    assert found.interval == pytest.approx(
        np.interp([0.025, 0.975], mass.cumsum() / mass.sum(), thetas), rel=2e-3
    )


def test_commands(cli):
    fit = cli("mle", "simulated-growth", "--fit-growth", "--seed", 1, "--json").json
    assert (
        fit["growth"] == co.mle(co.datasets.load("simulated-growth"), fit_growth=True, random_seed=1).growth
    )
    surface = cli(
        "likelihood", "wakeley-2009", "--theta", "1:3:1", "--growth", "0:6:6", "--json", "--seed", 1
    ).json
    assert surface["log_likelihood"][1][1] == pytest.approx(-10.3456, abs=0.04)
    twice = cli("likelihood", "wakeley-2009", "wakeley-2009", "--rates", "2,2", "--theta", 1, "--json").json
    assert twice["log_likelihood"] == pytest.approx(2 * oracles.TABLE_1["zeros"])
    found = cli("posterior", "wakeley-2009", "--prior", "uniform(1, 3)", "--json").json
    assert 1 < found["interval"][0] < found["mean"] < found["interval"][1] < 4
    assert cli("posterior", "wakeley-2009", "--prior", "open(1)").status == 2


def test_a_search_that_looks_again_has_draws_left():
    """The prior lies far from the first guess, so the curve is drawn several times."""
    sample, prior = co.datasets.load("simulated-100"), stats.lognorm(0.05, scale=300)
    fixed = co.ancestry(sample, growth=5, prior=prior, draws=2000, random_seed=1)
    assert fixed.reliable
    expected = co.posterior(sample, prior, growth=5, random_seed=2)
    assert fixed.theta_posterior.median == pytest.approx(expected.median, rel=0.01)


def test_rough_slices_on_the_way_leave_the_joint_estimate_as_it_is(monkeypatch):
    sample = oracles.simulated(40, 150, seed=2, growth=300)
    plain = co.mle(sample, fit_growth=True, random_seed=1)
    monkeypatch.setattr("coalescent.inference.profile.SCOUTED_EVENTS", 0)
    scouted = co.mle(sample, fit_growth=True, random_seed=2)
    assert scouted.standard_error < 0.012
    assert abs(scouted.log_likelihood - plain.log_likelihood) < 4 * math.hypot(0.01, 0.01)
    assert scouted.growth_interval == pytest.approx(plain.growth_interval, rel=0.1)


def test_a_top_between_two_equally_high_slices_is_drawn():
    counts = np.random.default_rng(1).integers(1, 3, 201)
    fit = co.mle(co.Sample(np.tri(201, 200, -1), counts), fit_growth=True, random_seed=1)
    low, high = fit.growth_interval
    assert ((low < fit.profile[0]) & (fit.profile[0] < high)).sum() >= 3
    at = co.likelihood(co.Sample(np.tri(201, 200, -1), counts), fit.theta, growth=fit.growth, random_seed=2)
    assert abs(at.log_likelihood - fit.log_likelihood) < 4 * math.hypot(at.standard_error, fit.standard_error)
