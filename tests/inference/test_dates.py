import math

import msprime
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import coalescent as co
from coalescent.engines.temporal_signal import signal_p_value
from coalescent.results.estimates import Calendar, Estimate
from oracles.histories import NEWEST, simulated

RATE, SITES, SIZE = 5e-4, 1000, 20
AGES = np.linspace(0, 19, 24)
QUICK = {"draws": 1200, "random_seed": 1, "num_threads": 1}
ANALYSES = (co.mle, co.posterior, co.ancestry, co.skyline)


@pytest.fixture(scope="module")
def virus():
    return simulated(co.Skyline([0], [SIZE]), AGES, SITES, RATE, seed=1)


@pytest.fixture(scope="module")
def past(virus):
    return co.ancestry(virus.sample(dates="names"), generation_time=0.5, inheritance="haploid", **QUICK)


def with_random_dates(seed, n=24):
    data = simulated(co.Skyline([0], [0.01]), np.zeros(n), SITES, 1.0, seed)
    years = np.random.default_rng(seed).uniform(1990, 2010, n)
    return data._replace(names=[f"{name}|{year:.2f}" for name, year in zip(data.names, years, strict=True)])


def is_near(estimate, truth):
    return abs(estimate.mean - truth) < 3 * estimate.sd < estimate.mean


def test_dates_give_the_rate_and_the_ancestor(virus, past):
    assert is_near(past.clock_rate, RATE)
    assert is_near(past.tmrca_years, virus.tmrca)
    assert past.tmrca_years.interval[0] > AGES.max()
    assert past.tmrca_date.mean == pytest.approx(NEWEST - past.tmrca_years.mean)
    assert is_near(past.effective_size, SIZE / (2 * 0.5))
    record = past.to_dict()
    assert set(record["clock_rate"]) == {"mean", "sd", "median", "interval"}
    assert record["mutation_ages"][0]["date"]["median"] < NEWEST
    assert record["lineages_through_time"][1]["years"]["mean"] < record["tmrca_years"]["mean"]


def test_two_dated_sequences_match_the_closed_form():
    # Beyond the older sample the pair waits an exponential time, and its mutations are Poisson.
    length, gap, rate, theta, differences = 100_000, 10, 0.2, 3.0, 7
    rows = ["A" * differences + "C", "G" * differences + "C"]
    sample = co.Sample(rows, length=length, names=["a", "b"], dates={"a": "2010.0", "b": "2000.0"}, ploidy=1)

    def moment(power):
        def weighted(wait):
            chance = stats.poisson.pmf(differences, rate * (gap + 2 * wait))
            return (gap + wait) ** power * math.exp(-2 * rate * wait / theta) * chance

        return integrate.quad(weighted, 0, 300)[0]

    found = co.ancestry(sample, theta, mutation_rate=rate, **QUICK | {"draws": 20_000})
    error = found.tmrca_years.sd / math.sqrt(found.ess)
    assert abs(found.tmrca_years.mean - moment(1) / moment(0)) < 4 * error < 0.03 * found.tmrca_years.mean


def test_trees_have_dated_tips(past):
    tree, summary = past.genealogies(random_seed=1)[0], past.summary_tree()
    assert tree.time_unit == summary.time_unit == "years"
    for each in (tree, summary):
        np.testing.assert_allclose(each.times[: AGES.size], AGES, atol=1e-3)
    assert tree.tree_sequence().num_mutations == len(tree.mutations)
    assert summary.times[-1] == pytest.approx(past.tmrca_years.median, rel=0.02)


def test_a_year_alone_is_an_uncertain_date(virus):
    sample = virus.sample(dates={name: name.split("|")[1][:4] for name in virus.names})
    trees = co.ancestry(sample, site_mutation_rate=RATE, **QUICK).genealogies(50, random_seed=1)
    dates = np.array([sample.dates.latest.max() - tree.times[: AGES.size] for tree in trees])
    assert ((sample.dates.earliest <= dates) & (dates <= sample.dates.latest)).all()
    assert dates.std(axis=0).min() > 0.1


@pytest.mark.parametrize("analysis", ANALYSES)
def test_every_estimate_uses_dates_and_refuses_to_overlook_them(virus, analysis):
    assert is_near(analysis(virus.sample(dates="names"), **QUICK).clock_rate, RATE)
    with pytest.raises(co.InputError, match=r"--dates names.*--dates none"):
        analysis(virus.sample(), **QUICK)


def test_one_small_population_does_not_escape_the_question(virus):
    labels = ["few" if row % 10 == 0 else "many" for row in range(AGES.size)]
    with pytest.raises(co.InputError, match="--dates names"):
        co.mle(virus.sample(populations=labels, population="few"))


def test_growth_is_not_invented(virus):
    assert co.mle(virus.sample(dates="names"), fit_growth=True, **QUICK | {"draws": 4000}).p_value > 0.05


@pytest.mark.parametrize("rate", [(8e-4, 1e-5), stats.uniform(7.8e-4, 4e-5), 8e-4])
def test_a_given_rate_is_the_prior(virus, rate):
    found = co.posterior(virus.sample(dates="names"), site_mutation_rate=rate, **QUICK).clock_rate
    assert found.median == pytest.approx(8e-4, rel=0.03)
    assert (found.sd > 0) == (rate != 8e-4)


def test_a_rate_per_locus_is_the_same_as_one_per_site(virus):
    sample = virus.sample(dates="names")
    assert co.mle(sample, mutation_rate=RATE * SITES, **QUICK).clock_rate.mean == pytest.approx(RATE)


def test_dates_without_signal_ask_for_a_rate():
    data = with_random_dates(1)
    with pytest.raises(co.InputError, match=r"too little signal.*--site-mutation-rate"):
        co.ancestry(data.sample(dates="names"), **QUICK)
    # At so slow a rate the dates change nothing.
    dated, undated = (
        co.ancestry(
            data.sample(dates=dates), site_mutation_rate=1e-8, method="mcmc", **QUICK | {"draws": 4000}
        )
        for dates in ("names", None)
    )
    error = undated.tmrca_years.sd * math.sqrt(1 / dated.ess + 1 / undated.ess)
    assert abs(dated.tmrca_years.mean - undated.tmrca_years.mean) < 4 * error
    assert any("were not used" in note for note in undated.notes)


def test_a_fast_rate_makes_dated_names_matter():
    with pytest.raises(co.InputError, match="at this rate"):
        co.ancestry(with_random_dates(1).sample(), site_mutation_rate=1e-4, **QUICK)


def test_the_shuffling_test_is_uniform_without_signal():
    samples = [with_random_dates(seed, 12).sample(dates="names") for seed in range(1, 61)]
    assert stats.kstest([signal_p_value([(each, each.dates)]) for each in samples], "uniform").pvalue > 0.01


def test_a_line_of_descent_sets_only_an_upper_limit_to_theta():
    rows = ["G" * count + "A" * (600 - count) for count in (0, 2, 3, 6)]
    sample = co.Sample(rows, names=[f"s|{2000 + 10 * row}.0" for row in range(4)], dates="names")
    fit = co.mle(sample, mutation_rate=0.2, **QUICK | {"draws": 3000})
    assert fit.theta == fit.interval[0] == 0 < fit.interval[1]
    assert co.posterior(sample, mutation_rate=0.2, **QUICK).prior == "1/√θ"


@pytest.mark.parametrize("method", ["exact", "mean-field", "spectrum"])
def test_other_engines_refuse_dates(virus, method):
    with pytest.raises(co.InputError, match="cannot use sampling dates"):
        co.mle(virus.sample(dates="names"), method=method)


def test_loci_share_one_calendar(virus):
    older = simulated(co.Skyline([0], [SIZE]), AGES + 30, SITES, RATE, seed=2).sample(dates="names")
    assert is_near(co.mle([virus.sample(dates="names"), older], **QUICK).clock_rate, RATE)
    with pytest.raises(co.InputError, match="some loci"):
        co.mle([virus.sample(dates="none"), older], **QUICK)


def test_generations_become_years(tmp_path):
    tips = [msprime.SampleSet(1, time=time) for time in (0, 0, 50, 100, 200)]
    trees = msprime.sim_ancestry(tips, ploidy=1, population_size=100, sequence_length=5000, random_seed=1)
    msprime.sim_mutations(trees, 4e-6, random_seed=2).dump(tmp_path / "old.trees")
    sample = co.read(tmp_path / "old.trees", inheritance="haploid")
    with pytest.raises(co.InputError, match="--generation-time"):
        co.ancestry(sample, site_mutation_rate=1e-6, **QUICK)
    found = co.ancestry(sample, site_mutation_rate=1e-6, generation_time=4, **QUICK)
    assert found.dates == Calendar(-800, 0, False, "years")
    assert "years before present" in found.summary()


def test_the_command_writes_the_rate_into_the_trace(virus, cli, tmp_path):
    data, trace = virus.fasta(tmp_path / "virus.fasta"), tmp_path / "trace.tsv"
    options = ("--non-recombining", "--draws", 1200, "--seed", 1, "--threads", 1, "--json")
    assert cli("ancestry", data, *options).status == 2
    assert cli("mle", data, "--dates", "names", "--model", "infinite-alleles").status == 2
    record = cli("ancestry", data, "--dates", "names", "--trace", trace, *options).json
    draws = np.genfromtxt(trace, names=True)
    assert draws["clock_rate"].mean() == pytest.approx(record["clock_rate"]["mean"])
    assert draws["root_age"].mean() == pytest.approx(record["tmrca_years"]["mean"], rel=0.002)


@pytest.mark.parametrize(
    ("calendar", "ages", "text"),
    [
        (Calendar(2014, 2014.5, True, "years"), (0.3, 0.25, 0.5), "2014-03-15 (2014-01-01 to 2014-04-02)"),
        (Calendar(1990, 2000.5, True, "years"), (50, 20, 2500), "1950 (501 BC to 1980)"),
        (
            Calendar(-900, -100, False, "years"),
            (2000, 1000, 3000),
            "2,100 years before present (3,100 to 1,100)",
        ),
    ],
)
def test_dates_are_worded_to_their_precision(calendar, ages, text):
    assert calendar.text(calendar.date_of(Estimate(ages[0], 1, ages[0], ages[1:]))) == text


@given(st.floats(1000, 2200), st.lists(st.floats(0, 1e7), min_size=3, max_size=3).map(sorted))
def test_any_age_has_a_date(newest, ages):
    calendar = Calendar(newest - 1, newest, True, "years")
    date = calendar.date_of(Estimate(ages[1], 1, ages[1], (ages[0], ages[2])))
    assert date.interval[0] <= date.median <= date.interval[1] <= newest
    assert " to " in calendar.text(date)


def test_ebola_agrees_with_delphy(shared):
    found = co.ancestry(
        co.read(shared / "history" / "ebola_2014.fasta.gz", dates="names"), **QUICK | {"draws": 4000}
    )
    for ours, (mean, sd, ess) in (
        (found.tmrca_years, (0.32148, 0.03603, 511)),
        (found.clock_rate, (0.0020441, 0.000446, 347)),
    ):
        assert abs(ours.mean - mean) < 4 * sd * math.sqrt(1 / ess + 1 / found.ess)
