import csv
import math
from dataclasses import replace

import demes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coalescent as co
from coalescent.inference.history.changes import changes_in
from coalescent.inference.history.curves import Curves
from oracles.histories import simulated

SITES = 4000
EXPANSION = co.Skyline([0, 0.001], [0.04, 0.001])
QUICK = {"draws": 2000, "random_seed": 1, "num_threads": 1}
RATE = {"site_mutation_rate": 1e-7, "generation_time": 5, "inheritance": "mitochondrial"}


@pytest.fixture(scope="module")
def grown():
    return simulated(EXPANSION, np.zeros(50), SITES, 1.0, seed=1)


@pytest.fixture(scope="module")
def fit(grown):
    return co.skyline(grown.sample(), **QUICK)


@pytest.fixture(scope="module")
def in_years(grown):
    return co.skyline(grown.sample(), **RATE, **QUICK)


def is_inside(value, interval):
    return interval[0] <= value <= interval[1]


def test_an_expansion_is_found_and_measured(fit):
    (change,) = fit.changes
    assert fit.changed
    assert fit.unit == "substitutions per site"
    assert is_inside(40, change.factor.interval)
    assert change.factor.interval[0] > 3
    assert is_inside(0.001, change.time.interval)
    band, truth = fit.theta_per_site, np.where(fit.times < 0.001, 0.04, 0.001)
    assert np.mean((band.low <= truth) & (truth <= band.high)) > 0.85


def test_the_curve_runs_from_the_present_to_the_root(grown, fit):
    assert fit.times[0] == 0
    assert (np.diff(fit.times) > 0).all()
    assert fit.times[-1] == pytest.approx(grown.tmrca, rel=0.4)
    assert np.mean(fit._run.trace["root_age"] < fit.times[-1]) == pytest.approx(0.025, abs=0.01)


def test_the_curve_of_a_star_reaches_its_expansion():
    # All ancestors meet just before the expansion, so the time that is surely younger than the root lacks it.
    rows = np.vstack([np.eye(12, dtype=int), np.zeros((1, 12), int)])
    found = co.skyline(co.Sample(rows, [1] * 12 + [60], root="unknown"), **QUICK)
    assert found.changes[0].factor.interval[0] > 1
    assert np.mean(found._run.trace["root_age"] < found.times[-1]) == pytest.approx(0.5, abs=0.05)


def test_several_loci_narrow_one_constant_curve():
    loci = [
        simulated(co.Skyline([0], [0.005]), np.zeros(12), 2000, 1.0, seed).sample() for seed in range(1, 7)
    ]
    one, six = (co.skyline(data, **QUICK) for data in (loci[0], loci))
    assert not six.changed
    assert six.changes == ()
    assert six.loci == 6
    assert ((six.theta_per_site.low < 0.005) & (six.theta_per_site.high > 0.005)).all()
    assert np.median(six.theta.high / six.theta.low) < np.median(one.theta.high / one.theta.low) / 2


def test_the_bayes_factor_is_1_where_data_say_nothing():
    # With one merger, the shape of the history hardly bears on the chance of the data under the prior 1/θ.
    sample = co.Sample([[0, 0, 1], [1, 1, 0]], root="unknown")
    assert co.skyline(sample, **QUICK | {"draws": 20_000}).bayes_factor == pytest.approx(1, abs=0.2)


def test_a_rate_gives_years_and_individuals(fit, in_years):
    np.testing.assert_allclose(in_years.times, fit.times / 1e-7)
    np.testing.assert_allclose(in_years.effective_size.median, fit.theta_per_site.median / (2 * 5 * 1e-7))
    assert in_years.changes[0].time.median == pytest.approx(fit.changes[0].time.median / 1e-7)


def test_an_uncertain_rate_widens_the_band_and_the_time(grown, in_years):
    unsure = co.skyline(grown.sample(), **RATE | {"site_mutation_rate": (1e-7, 5e-8)}, **QUICK)
    assert unsure.changes[0].time.sd > 1.5 * in_years.changes[0].time.sd
    widths = [
        np.log(each.effective_size.high / each.effective_size.low).mean() for each in (unsure, in_years)
    ]
    assert widths[0] > widths[1] + 0.3


def test_the_fitted_history_simulates_data_like_these(fit):
    sites = fit.simulate(50, 2000, random_seed=1).statistics(["ss"])["ss"]
    assert abs(sites.mean() - fit.mutations) < sites.std()


def test_demes_keeps_the_years_and_the_sizes(fit, in_years):
    graph = in_years.to_demes()
    times = in_years.times[1:-1]
    np.testing.assert_allclose(graph.demes[0].size_at(times[0]), in_years.effective_size.median[1] / 2)
    np.testing.assert_allclose(graph.demes[0].size_at(times[-1]), in_years.effective_size.median[-2] / 2)
    np.testing.assert_allclose(co.from_demes(graph).demography.times, fit.demography.times)
    with pytest.raises(co.InputError, match="generation time"):
        fit.to_demes()


def test_recombining_data_are_left_to_the_spectrum():
    loci = list(co.simulate("20 -t 30 -r 30 1000 -eN 0.05 0.05", 12, random_seed=1))
    found = co.skyline(loci, inheritance="autosomal", num_threads=1)
    assert (found.method, found.unit, found.theta_per_site) == ("spectrum", "mutations per locus", None)
    assert found.p_value < 0.05
    assert found.changes[0].factor.median > 4


def test_dates_put_the_change_on_the_calendar():
    data = simulated(co.Skyline([0, 10], [400, 4]), np.linspace(0, 8, 40), 2000, 5e-4, seed=1)
    found = co.skyline(data.sample(dates="names"), generation_time=1, inheritance="haploid", **QUICK)
    assert abs(found.changes[0].date.median - 2010) < 2
    np.testing.assert_allclose(found.calendar_times, 2020 - found.times)
    assert is_inside(200, (found.effective_size.low[0], found.effective_size.high[0]))
    assert found.plot().get_xlabel() == "date"


def steps(logs):
    noise = np.random.default_rng(1).normal(0, 0.1, (2000, len(logs)))
    return Curves(np.arange(len(logs) + 1.0), np.exp(logs + noise), np.ones(2000), np.ones(2000))


def test_a_bottleneck_is_two_changes():
    recovery, fall = changes_in(steps(np.log([8, 8, 8, 1, 1, 1, 20, 20])), 0.95, None)
    assert (recovery.factor.median, fall.factor.median) == pytest.approx((8, 1 / 20), rel=0.03)
    assert (recovery.time.median, fall.time.median) == pytest.approx((3, 6), abs=0.05)


@given(st.lists(st.floats(-5, 5), min_size=2, max_size=10), st.floats(1e-3, 1e3))
def test_changes_do_not_depend_on_the_units(logs, scale):
    curves = steps(np.array(logs))
    scaled = replace(curves, edges=scale * curves.edges, thetas=scale * curves.thetas)
    for one, other in zip(changes_in(curves, 0.9, None), changes_in(scaled, 0.9, None), strict=True):
        assert other.factor.median == pytest.approx(one.factor.median)
        assert other.time.median == pytest.approx(scale * one.time.median)
        assert one.between[1] <= one.time.median <= one.between[0]


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        (co.Sample(["ACGT"], [5]), {}, "without variation"),
        (co.AlleleCounts([3, 2]), {}, "no method"),
        (co.Sample([[0, 1], [1, 0]]), {"site_mutation_rate": 1e-8}, "--length"),
        (co.Sample([[0, 1], [1, 0]]), {"method": "exact"}, "cannot estimate the size"),
    ],
)
def test_refusals(data, options, reason):
    with pytest.raises(co.InputError, match=reason):
        co.skyline(data, **options)


def test_the_command_writes_its_files(grown, cli, tmp_path):
    files = {
        name: tmp_path / f"out.{kind}"
        for name, kind in (("csv", "csv"), ("plot", "svg"), ("demes", "yaml"), ("trace", "tsv"))
    }
    words = [f"--{name.replace('_', '-')}={value}" for name, value in (RATE | files).items()]
    data = grown.fasta(tmp_path / "grown.fasta")
    record = cli("skyline", data, *words, "--draws", 400, "--threads", 1, "--json").json
    rows = list(csv.DictReader(files["csv"].read_text("utf-8-sig").splitlines()))
    assert [float(row["time"]) for row in rows] == pytest.approx(record["times"])
    assert {
        len(record[name][part])
        for name in ("theta_per_site", "effective_size")
        for part in ("median", "low", "high")
    } == {len(rows)}
    assert demes.load(files["demes"]).generation_time == 5
    assert "theta_32" in files["trace"].read_text().split("\n")[0]
    assert files["plot"].read_text().count("<svg") == 1
    assert cli("skyline", data, "--demes", files["demes"]).status == 2


def test_a_demes_file_dates_the_ancestors_by_its_own_years(grown, cli, tmp_path):
    shape, size, theta = co.Skyline([0, 0.025], [1, 0.025]), 20_000, 0.04 * SITES
    demes.dump(co.to_demes(shape, size, 5), tmp_path / "history.yaml")
    data, options = (
        grown.fasta(tmp_path / "grown.fasta"),
        ("--draws", 2000, "--seed", 1, "--threads", 1, "--json"),
    )
    words = ("ancestry", data, "--non-recombining", "--demography", tmp_path / "history.yaml", *options)
    record = cli(*words, "--site-mutation-rate", 1e-7).json
    assert record["theta"] == pytest.approx(theta)
    assert record["tmrca_years"]["mean"] == pytest.approx(4 * size * 5 * record["tmrca"]["mean"])
    direct = co.ancestry(grown.sample(), theta, demography=shape, **QUICK)
    assert abs(direct.tmrca.mean - record["tmrca"]["mean"]) < 4 * direct.tmrca.sd * math.sqrt(2 / direct.ess)
    assert cli(*words, "--site-mutation-rate", 1e-7, "--theta", 3).status == 2
    assert is_inside(theta, cli("posterior", *words[1:]).json["interval"])


def test_serial_numbers_are_not_dates_and_hcv_spread_in_the_twentieth_century(shared):
    sample = co.read(shared / "history" / "hcv_egypt.fasta")
    found = co.skyline(sample, site_mutation_rate=0.00079, **QUICK | {"draws": 800})
    change = max(found.changes, key=lambda each: each.factor.median)
    assert change.factor.interval[0] > 10
    assert 1910 < 1993 - change.time.median < 1950
