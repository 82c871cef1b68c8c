"""Refusals and doubts where the data, or the options, plainly break the model."""

import math
import time

import numpy as np
import pytest
from scipy import stats

import coalescent as co
from coalescent.inference.guards import checked_sample

ESTIMATES = [co.mle, co.posterior, co.ancestry]


def as_bases(rows, missing=0.0, seed=0):
    """0/1 rows as nucleotides, beside as many columns that do not vary."""
    letters = np.array(list("AG"))[np.hstack([rows, np.zeros_like(rows)])]
    letters[np.random.default_rng(seed).random(letters.shape) < missing] = "N"
    return ["".join(row) for row in letters]


def is_refused(data):
    try:
        checked_sample(data)
    except co.InputError:
        return True
    return False


@pytest.fixture(scope="module")
def collapsed():
    return co.Sample(co.simulate("100 -t 20", random_seed=1)[0].haplotypes)


@pytest.mark.parametrize("estimate", ESTIMATES)
def test_a_list_of_haplotypes_is_refused_until_the_user_speaks(collapsed, estimate):
    with pytest.raises(co.InputError, match=r"--counts.*--random-sample"):
        estimate(collapsed)
    assert estimate(collapsed, random_sample=True, standard_error=0.05, random_seed=1).n == collapsed.n
    assert not is_refused(collapsed.with_options(random_sample=True))
    assert not is_refused(co.Sample(collapsed.haplotypes, counts=np.ones(collapsed.n)))


def test_a_population_of_a_list_is_refused_like_the_whole(collapsed):
    places = [f"place {row % 8}" for row in range(collapsed.n)]
    parts = co.Sample(collapsed.haplotypes, populations=places).by_population().values()
    assert all(map(is_refused, parts))
    assert not any(is_refused(part.with_options(random_sample=True)) for part in parts)


def test_only_estimates_are_guarded(collapsed, cli, tmp_path):
    co.write(co.Sample(as_bases(collapsed.haplotypes)), path := tmp_path / "haplotypes.fasta")
    assert cli("mle", path).status == 2
    assert cli("mle", path, "--random-sample").status == 0
    for command in (["check"], ["tree"], ["likelihood", "--theta", 20]):
        assert cli(*command, path).status == 0


@pytest.mark.parametrize("model", ["100 -t 20", "100 -t 60 -G 30", "200 -t 300 -G 3000"])
@pytest.mark.parametrize("missing", [0, 0.03])
def test_lists_are_found_under_growth_and_with_missing_bases(model, missing):
    samples = co.simulate(model, 40, random_seed=2)
    lists = [co.Sample(as_bases(each.haplotypes, missing, seed)) for seed, each in enumerate(samples)]
    assert np.mean([is_refused(each) for each in lists]) > 0.85


@pytest.mark.parametrize("model", ["15 -t 20", "30 -t 5", "30 -t 400 -G 300", "40 -t 2000 -G 3000"])
@pytest.mark.parametrize(("loci", "missing"), [(1, 0), (1, 0.05), (10, 0)])
def test_random_samples_are_seldom_refused(model, loci, missing):
    runs = 300 // loci
    samples = [
        co.Sample(as_bases(each.haplotypes[each.row_haplotypes], missing, seed))
        for seed, each in enumerate(co.simulate(model, runs * loci, random_seed=3))
    ]
    refused = sum(is_refused(samples[start : start + loci]) for start in range(0, len(samples), loci))
    assert refused <= stats.binom.ppf(0.99, runs, 0.01)


@pytest.mark.parametrize("estimate", ESTIMATES)
def test_populations_that_differ_are_refused_until_the_user_chooses(estimate):
    sample = co.simulate("30 -t 3 -I 2 15 15 0.1", random_seed=1)[0]
    with pytest.raises(co.InputError, match=r"--by-population.*--pool"):
        estimate(sample)
    assert estimate(sample, pool=True, standard_error=0.05, random_seed=1).n == 30
    assert not any(map(is_refused, [sample.with_options(pool=True), *sample.by_population().values()]))


def test_labels_that_mean_nothing_are_seldom_refused_however_many_loci():
    samples = list(co.simulate("20 -t 5 -I 2 10 10 -ej 0 2 1", 400, random_seed=4))
    assert sum(map(is_refused, samples)) <= stats.binom.ppf(0.99, 400, 0.005)
    assert not any(is_refused(samples[start : start + 50]) for start in range(0, 400, 50))


def test_weak_structure_at_many_loci_adds_up():
    samples = list(co.simulate("20 -t 5 -I 2 10 10 5", 30, random_seed=5))
    assert sum(map(is_refused, samples)) < 10
    assert is_refused(samples)


@pytest.mark.parametrize("estimate", [co.posterior, co.ancestry])
@pytest.mark.parametrize(
    ("prior", "bound"),
    [
        (stats.uniform(1, 2), "upper bound, 3"),
        (stats.uniform(20, 30), "lower bound, 20"),
        (stats.uniform(1, 19), None),
        (stats.uniform(4, 2), None),
    ],
)
def test_a_posterior_against_its_bound_is_not_called_reliable(estimate, prior, bound):
    result = estimate(co.datasets.load("griffiths-tavare-1994"), prior=prior, random_seed=1)
    assert result.reliable == (bound is None)
    assert bound is None or bound in result.notes[0]


def test_a_rate_per_locus_refers_to_the_whole_locus():
    rows = as_bases(co.simulate("20 -t 5", random_seed=1)[0].haplotypes)
    whole = co.Sample(rows, counts=np.ones(len(rows)))
    length = whole.length
    # As many columns again, which one sequence lacks, halve the rate of those that are analysed.
    gappy = co.Sample([row + "NA"[index > 0] * length for index, row in enumerate(rows)], whole.row_counts)
    ages = [
        co.ancestry(each, 5, mutation_rate=1e-4, random_seed=1).tmrca_years.mean for each in (whole, gappy)
    ]
    assert ages[1] == pytest.approx(2 * ages[0])


def test_mitochondrial_times_are_in_generations_of_females(cli):
    years = ["--mutation-rate", 1e-4, "--generation-time", 25]
    text = cli("ancestry", "wakeley-2009", "--inheritance", "mitochondrial", *years).out
    assert "2N generations" in text
    assert "females" in text
    assert "4N" not in text
    assert (
        cli("ancestry", "wakeley-2009", "--inheritance", "y", "--json").json["time_unit"] == "2N generations"
    )


@pytest.mark.parametrize(
    "options",
    [
        {"mutation_rate": 1e300},
        {"mutation_rate": 1e-320},
        {"mutation_rate": "1e-8"},
        {"mutation_rate": (1e300, 1)},
        {"mutation_rate": stats.uniform(0, 1e300)},
        {"mutation_rate": 1e-4, "generation_time": 1e-320, "inheritance": "y"},
        {"inheritance": ["y"]},
        {"groups": ["H1", "H2"]},
        {"groups": {"a": 3}},
        {"growth": "fast"},
        {"level": None},
        {"method": ["sd"]},
        {"prior": "uniform"},
        {"pool": "no"},
        {"theta": math.nan},
    ],
    ids=lambda options: "+".join(options),
)
def test_extreme_rates_and_wrong_types_get_a_clear_error(options):
    with pytest.raises(co.InputError):
        co.ancestry(co.datasets.load("wakeley-2009"), **options)


def test_a_refusal_or_note_about_one_locus_names_its_file(cli, collapsed, tmp_path):
    good = as_bases(co.simulate("20 -t 5", random_seed=1)[0].haplotypes[[0, 0, 1, 2, 2]])
    co.write(co.Sample(good), tmp_path / "good.fasta")
    (tmp_path / "gappy.fasta").write_text(">a\nAAAN\n>b\nAAAA\n>c\nACAA\n")
    co.write(co.Sample(as_bases(collapsed.haplotypes)), tmp_path / "list.fasta")
    assert "list.fasta" in cli("mle", tmp_path / "good.fasta", tmp_path / "list.fasta").err
    assert "gappy.fasta: Dropped" in cli("mle", tmp_path / "good.fasta", tmp_path / "gappy.fasta").err


def test_the_time_of_a_joint_fit_is_no_more_than_passed():
    loci, start = list(co.simulate("40 -t 8", 12, random_seed=1)), time.perf_counter()
    fit = co.mle(loci, method="mean-field", random_seed=1)
    assert 0 < fit.seconds + fit.setup_seconds <= time.perf_counter() - start


@pytest.mark.parametrize("command", [["posterior", "--method", "exact"], ["mle", "--method", "exact"]])
def test_the_memory_limit_holds(cli, command):
    assert "memory" in cli(*command, "griffiths-tavare-1994", "--max-memory", 0.001).err


def test_a_race_does_without_an_exact_value_past_the_memory_limit(cli):
    race = ["compare", "griffiths-tavare-1994", "--theta", 4, "--methods", "sd", "--draws", 100, "--json"]
    assert cli(*race, "--max-memory", 0.001).json["exact"] is None
