"""The Markov chain against the exact engine, importance sampling, BEAST and Delphy."""

import _thread
import csv
import math
import signal
import threading

import numpy as np
import pytest

import coalescent as co
from coalescent.engines.finite_sites import chain_loci
from coalescent.engines.mcmc import (
    FittedGrowth,
    FittedSkyline,
    LogPrior,
    Specification,
    growth_ratio,
    growth_surface,
    run,
    run_chains,
    theta_curve,
)
from coalescent.engines.mcmc.chains import Chains
from coalescent.engines.mcmc.diagnostics import effective_size
from coalescent.engines.mcmc.locus import MOST_TIPS
from oracles.finite_sites import mitochondrial

PRIORS = {
    "default": None,
    "lognormal": LogPrior.tabulated(lambda log: -0.5 * ((log - 0.8) / 0.5) ** 2, -5, 5),
    "uniform": LogPrior.tabulated(lambda log: log, math.log(2), math.log(5)),
    "two peaks": LogPrior.tabulated(lambda log: np.cos(6 * log), -3, 5),
}


def chains(sample, specification=None, seed=1, threads=1, **options):
    specification = specification or Specification()
    return run_chains(chain_loci(sample), specification, seed=seed, threads=threads, **options)


def on_a_long_locus(command, seed):
    """So long that no site mutates twice, and the infinite-sites likelihood holds."""
    rows = co.simulate(command, random_seed=seed)[0]
    letters = np.array(list("AG"))[rows.haplotypes]
    return co.Sample(["".join(row) + "ACGT" * 50_000 for row in letters], rows.counts)


def mean_and_error(values):
    return values.mean(), values.std() / math.sqrt(effective_size(values))


def exact_curve(sample, thetas, growth=0):
    return np.array([co.likelihood(sample, each, growth=growth).log_likelihood for each in thetas])


@pytest.fixture(scope="module")
def clean():
    return on_a_long_locus("10 -t 3", 2)


@pytest.fixture(scope="module")
def repeated():
    return mitochondrial(20, 10, 150, 0.1, seed=3).sample()


@pytest.mark.parametrize("name", PRIORS)
def test_the_posterior_and_the_curve_are_the_exact_ones_under_any_prior(clean, name):
    draws = chains(clean, Specification(theta=PRIORS[name]), draws=80_000)
    logs = np.linspace(max(draws.theta_prior.low, -2), min(draws.theta_prior.high, 4), 61)
    fine = np.linspace(logs[0], logs[-1], 4001)
    weights = np.exp(
        np.interp(fine, logs, exact_curve(clean, np.exp(logs))) + draws.theta_prior.log_density(fine)
    )
    mean, error = mean_and_error(np.log(draws.trace["theta"]))
    assert error < 0.006
    assert mean == pytest.approx(np.average(fine, weights=weights), abs=4 * error)

    # The first and the last lie beyond the uniform prior.
    curve = theta_curve(draws)
    thetas = np.array([1.6, 2.5, 4, 6, curve.theta])
    (values, errors), truth = curve(thetas), exact_curve(clean, thetas)
    assert errors.max() < 0.02
    assert (abs(values - (truth - truth[-1])) <= 4.5 * errors + 1e-9).all()
    assert curve.theta == pytest.approx(co.mle(clean, method="exact").theta, abs=4.5 * curve.theta_error)


@pytest.mark.parametrize(("command", "is_bridged"), [("15 -t 8 -G 2", False), ("30 -t 150 -G 150", True)])
def test_the_surface_of_growth_is_that_of_importance_sampling(command, is_bridged):
    sample = on_a_long_locus(command, 1)
    surface = growth_surface(chains(sample, Specification(FittedGrowth()), draws=16_000))
    growths, thetas, profile, errors = surface.profile()
    assert (growths[0] > 0 or errors[0] > 0.2) == is_bridged
    points = np.flatnonzero(profile > -2)[[0, -1]]
    best, *others = (
        co.likelihood(sample, theta, growth=growth, standard_error=0.02, random_seed=1).log_likelihood
        for theta, growth in [
            (surface.theta, surface.growth),
            *zip(thetas[points], growths[points], strict=True),
        ]
    )
    assert (abs(np.array(others) - best - profile[points]) < 4 * np.hypot(errors[points], 0.03)).all()
    ratio, error = growth_ratio(surface, chain_loci(sample), seed=1, threads=1)
    constant = co.mle(sample, method="mean-field", random_seed=1).log_likelihood
    assert error < 0.25
    assert ratio == pytest.approx(best - constant, abs=4 * math.hypot(error, 0.03))


@pytest.mark.parametrize(
    ("path", "model", "allowance"),
    [
        # Sixteen categories have a lighter tail than the gamma, which matters where α is least.
        ("real/woodmouse.fasta", "beast1_constant_g16", 0.01),
        ("real/dolphin_dloop.fasta", "beast1_constant_g16", 0.04),
        # Delphy has other priors of α and κ, and estimates the bases' frequencies.
        ("history/rsv_a_g.fasta", "delphy_dated_constant_gamma", 0.01),
        ("history/ebola_2014.fasta.gz", "delphy_dated_constant_nogamma", 0.01),
    ],
)
def test_real_data_agree_with_the_peers(shared, path, model, allowance):
    with (shared / "history" / "EXPECTED.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if path.endswith(row["file"])]
    expected = {row["quantity"]: row for row in rows if row["model"] == model}
    sample = co.read(shared / path, dates="names" if "dated" in model else "none")
    draws = chains(sample, Specification(alpha=50.0 if "nogamma" in model else None), draws=6000)
    trace, sites = draws.trace, chain_loci(sample)[0].length
    # The peers' site rates are independent, so their mean is only near 1.
    mean_rate = np.random.default_rng(1).gamma(trace["alpha"] * sites, 1 / (trace["alpha"] * sites))
    found = {
        "root_height": trace["root_age"],
        "tree_length": trace["tree_length"],
        "pop_size": draws.scales / 2,
    }
    if draws.is_dated:
        found["clock_rate"] = trace["clock_rate"] / mean_rate
    else:
        found = {name: values / mean_rate for name, values in found.items()}
    for name, values in found.items():
        (mean, error), (theirs, sd, ess) = (
            mean_and_error(values),
            (float(expected[name][column]) for column in ("mean", "sd", "ess")),
        )
        assert abs(mean - theirs) < allowance * theirs + 3.5 * math.hypot(error, sd / math.sqrt(ess)), name


@pytest.mark.parametrize("history", [co.ConstantSize(), FittedGrowth(), FittedSkyline(cells=8)])
def test_a_seed_gives_the_same_bits_on_any_number_of_threads(repeated, history):
    loci = chain_loci(repeated) + chain_loci(mitochondrial(8, 5, 100, 0.3, seed=4).sample())
    # With more threads than chains, the loci are shared out too.
    one, many, other = (
        run_chains(loci, Specification(history), seed=seed, threads=threads, draws=200)
        for seed, threads in [(1, 1), (1, 6), (2, 1)]
    )
    assert all(np.array_equal(values, many.trace[name]) for name, values in one.trace.items())
    assert np.array_equal(one.genealogies[1].mutation_times, many.genealogies[1].mutation_times)
    assert not np.array_equal(one.trace["theta"], other.trace["theta"])


def test_the_chains_stop_when_every_quantity_has_settled(repeated):
    draws = chains(repeated, levels=[2, 5], ess=1000)
    assert not draws.doubts
    assert draws.r_hat < 1.01
    assert {"theta", "tmrca", "kappa", "alpha", "mutations", "the age of 5 lineages"} <= set(draws.diagnoses)
    assert all(
        each.ess >= (400 if name in run.INCIDENTAL else 1000) for name, each in draws.diagnoses.items()
    )


def test_chains_that_cannot_settle_say_why(repeated, monkeypatch):
    monkeypatch.setattr(run, "MOST_R_HAT", 1.000001)
    monkeypatch.setattr(run, "MOST_VISITS", 0)
    monkeypatch.setattr(run, "PATIENT_SWEEPS", 1000)
    with pytest.raises(co.UnreliableError, match=r"did not settle .* The chains disagree on"):
        chains(repeated)


def test_ctrl_c_ends_a_long_call_of_the_core(repeated, request):
    # A job in the background starts with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    running = Chains(chain_loci(repeated), Specification(), (), seed=1, threads=2)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        running.advance(10**12)


@pytest.mark.parametrize("rows", [["ACGT" * 30] * 5, ["ACGT" * 30, "ACGT" * 29 + "ACGA"]])
def test_the_least_informative_samples_settle(rows):
    assert not chains(co.Sample(rows)).doubts


def test_too_many_sequences_are_refused():
    with pytest.raises(co.InputError, match="at most 10,000 sequences"):
        chains(co.Sample(["ACGT" * 30, "ACGT" * 29 + "ACGA"], [MOST_TIPS, 1]))
