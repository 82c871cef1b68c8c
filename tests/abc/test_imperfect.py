"""ABC on incomplete or recombining data, and at the edge of its prior."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import coalescent as co
from coalescent import InputError, abc

REPORTED = Path(__file__).with_name("reported")
LENGTH = 600


def letters_of(sample):
    """The sites spread over an alignment of nucleotides."""
    letters = np.full((sample.n, LENGTH), "A")
    columns = np.linspace(0, LENGTH - 1, sample.num_sites).astype(int)
    letters[:, columns] = np.where(sample.haplotypes[sample.row_haplotypes], "G", "A")
    return letters


def aligned(letters, **options):
    return co.Sample(["".join(row) for row in letters], **options)


def design(line, kinds=("pi", "ss", "D", "haplotypes")):
    return abc.simulate(abc.Model(line), 1, statistics=kinds)


@pytest.fixture(scope="module")
def bounded():
    return abc.simulate(abc.Model("20 -t {theta}", {"theta": "uniform(0, 10)"}), 60_000, random_seed=1)


def rows_at(line, count):
    return np.column_stack(list(co.simulate(line, count, random_seed=2).statistics().values()))


@pytest.mark.parametrize("flags", ["-r 20 1000", "-c 30 5 -r 0 50"])
def test_a_recombining_model_gets_the_sites_as_they_are(flags):
    table, simulation = design(f"20 -t 15 {flags}"), co.simulate(f"20 -t 15 {flags}", 20, random_seed=1)
    columns = simulation.statistics(table.statistics)
    for index, sample in enumerate(simulation):
        assert table.summarise(aligned(letters_of(sample))) == {name: x[index] for name, x in columns.items()}


def test_a_model_without_recombination_gets_them_split():
    sample = co.Sample(["AA", "AG", "GA", "GG"], conflicts="split")
    assert design("4 -t 1 -r 0 10").summarise(sample, split=False)["ss"] == 2
    assert design("4 -t 1 -r 1 10").summarise(sample)["ss"] == 2
    assert design("4 -t 1 -r 0 10").summarise(sample)["ss"] == 3


def test_the_minor_count_applies_to_the_data_too():
    observed = design("4 -t 1 -F 2").summarise(co.Sample(["AAC", "AGC", "GAC", "GAT"]))
    assert (observed["ss"], observed["haplotypes"]) == (1, 2)


@pytest.mark.parametrize(("n", "scattered", "ragged"), [(30, 0.02, 0), (150, 0.03, 0), (30, 0.01, 0.4)])
def test_missing_bases_do_not_bias_the_statistics(n, scattered, ragged):
    rng, table, found = np.random.default_rng(1), design(f"{n} -t 12"), []
    simulation = co.simulate(f"{n} -t 12", 60, random_seed=1)
    for sample in simulation:
        letters = letters_of(sample)
        letters[rng.random(letters.shape) < scattered] = "N"
        letters[::2, : int(ragged * LENGTH)] = "-"
        found.append(table.summarise(aligned(letters)))
    for name, true in simulation.statistics(["pi", "ss"]).items():
        assert np.sum([each[name] for each in found]) / true.sum() == pytest.approx(1, abs=0.04)
    assert ("haplotypes" in found[0]) == (not ragged)
    assert "filled in" in found[0].notes[0]


def test_lost_columns_are_reported_and_too_many_refused(bounded):
    letters = letters_of(co.simulate("20 -t 5", random_seed=1)[0])
    letters[:10, :300] = "N"
    assert "50% of the sites" in abc.fit(bounded, aligned(letters)).notes[0]
    letters[:10, :500] = "N"
    with pytest.raises(InputError, match="max_missing"):
        abc.fit(bounded, aligned(letters))


def test_a_subset_is_summarised_as_if_it_were_read_alone():
    letters = letters_of(co.simulate("10 -t 9", random_seed=1)[0])
    names, labels = [*"abcdefghi", "out"], [*"xxxyyzzzz", ""]
    letters[3:5, :400] = "N"
    table, kept = (
        design("7 -t 1 -I 2 4 3 1", ["ss", "H", "pi_within", "haplotypes"]),
        [0, 1, 2, 5, 6, 7, 8, 9],
    )
    alone = aligned(
        letters[kept], names=[names[i] for i in kept], populations=[labels[i] for i in kept], root="out"
    )
    whole = aligned(letters, names=names, populations=labels, root="out")
    assert table.summarise(whole, populations=["z", "x"]) == table.summarise(alone, populations=["z", "x"])
    assert design("3 -t 1").summarise(whole, populations=["x"]) == design("3 -t 1").summarise(
        whole.with_options(population="x")
    )
    with pytest.raises(InputError, match="no population w"):
        table.summarise(whole, populations=["z", "w"])


def test_data_beyond_the_prior_are_unreliable_and_name_the_bound(bounded):
    fits = [abc.fit(bounded, row, extrapolate=True) for row in rows_at("20 -t 40", 30)]
    assert all(not each.reliable and each.bounds_passed == {"theta": 10} for each in fits)
    assert "bound of 10" in str(fits[0])
    assert fits[0].to_dict()["reliable"] is False
    with pytest.raises(InputError, match=r"bound of 10.*far outside the table"):
        abc.fit(bounded, {"ss": 400, "pi": 110})
    wide = abc.Model("20 -t {theta}", {"theta": "loguniform(8, 100)"})
    low = abc.smc(wide, {"ss": 2}, 5000, particles=200, statistics=["ss"], extrapolate=True, random_seed=1)
    assert low.bounds_passed == {"theta": 8}


def test_data_within_the_prior_are_seldom_doubted(bounded):
    rows = np.column_stack([bounded[name][-300:] for name in bounded.statistics])
    assert np.mean([not abc.fit(bounded, row).reliable for row in rows]) <= 0.02
    assert abc.fit(bounded, {"ss": 0}).reliable


def test_a_flat_posterior_and_a_natural_bound_are_reliable():
    def toss(p, idle, rng):
        return {"heads": rng.binomial(20, p)}

    table = abc.simulate(
        abc.Model(toss, {"p": "uniform(0, 1)", "idle": "uniform(1, 1)"}), 8000, random_seed=1
    )
    assert all(abc.fit(table, {"heads": heads}).reliable for heads in (0, 10, 20))


def test_the_variance_correction_is_not_extrapolated(bounded):
    for row in rows_at("20 -t 30", 40):
        corrected, plain = (
            abc.fit(bounded, row, correct_variance=each, extrapolate=True).interval["theta"][0]
            for each in (True, False)
        )
        assert corrected > plain - 1.5


def test_a_forest_gives_nearly_exact_probabilities():
    rng, labels = np.random.default_rng(1), np.arange(10_000) % 2
    table = abc.Table.from_arrays(
        {}, {"x": rng.normal(labels), "noise": rng.normal(size=10_000)}, model=labels
    )
    for x in (-1, 0.2, 1.5):
        found = abc.choose_model(table, [x, 0.3], method="forest", random_seed=1).probabilities["1"]
        assert found == pytest.approx(1 / (1 + np.exp(0.5 - x)), abs=0.05)


@pytest.mark.parametrize("method", ["loclinear", "rejection"])
def test_a_posterior_that_is_one_point_prints_and_plots(method):
    from coalescent.output.figures import figure_of

    table = abc.simulate(abc.Model(lambda p: 2 * p, {"p": "uniform(0, 1)"}), 2000, random_seed=1)
    posterior = abc.fit(
        table, [1.0], method=method, transform="none", accept=1 if method == "rejection" else 200
    )
    assert "p " in str(posterior)
    assert posterior.mode["p"] == pytest.approx(0.5, abs=2e-3)
    assert len(figure_of({"": posterior}).axes) == 1


@pytest.mark.parametrize("prior", ["binom(10, 0.5)", "betabinom(10, 2, 3)", "hypergeom(30, 10, 12)"])
def test_whole_number_priors_as_text(prior, cli, tmp_path):
    text = (REPORTED / "study_binom_prior.toml").read_text().replace("binom(10, 0.5)", prior)
    (tmp_path / "study.toml").write_text(text)
    assert cli("abc", "simulate", tmp_path / "study.toml").status == 0
    k = abc.Study(tmp_path / "study.toml").table()["k"]
    assert len(k) == 200
    assert set(k) <= set(range(11))


def test_a_flow_lasts_while_both_demes_exist_in_each_draw():
    path, options = (
        REPORTED / "demes_default_migration_times.yaml",
        {"samples": {"A": 2, "B": 2}, "mutation_rate": 1e-3},
    )
    either = stats.rv_discrete(values=([300, 900], [0.5, 0.5]))()
    model = abc.Model(path, {"T1": either, "T2": either}, constraints="abs(T1 - T2) > 0", **options)
    table = abc.simulate(model, 60_000, random_seed=1)
    for first, second in ((300, 900), (900, 300)):
        text = path.read_text().replace("{T1}", str(first)).replace("{T2}", str(second))
        for name, theirs in co.simulate(text, 30_000, random_seed=2, **options).statistics().items():
            ours = table[name][table["T1"] == first]
            assert abs(ours.mean() - theirs.mean()) < 4 * np.hypot(stats.sem(ours), stats.sem(theirs)), name


def test_dated_data_need_a_dated_model():
    sample = co.simulate("4 -t 9 -times 0 0 1 1", random_seed=1)[0]
    assert design("4 -t 1 -times 0 0 1 1").summarise(sample)["ss"] == sample.num_sites
    with pytest.raises(InputError, match="-times"):
        design("4 -t 1").summarise(sample)
    assert design("4 -t 1").summarise(sample.with_options(dates="none"))["ss"] == sample.num_sites


@pytest.mark.parametrize("missing", [False, True])
def test_genotypes_without_phase_give_the_statistics_of_sites(missing):
    letters = letters_of(co.simulate("20 -t 15", random_seed=1)[0])
    genotypes = np.where(letters[::2] == letters[1::2], letters[::2], "R")
    if missing:
        genotypes[0, 1] = "N"
    table = design("20 -t 1")
    expected = table.summarise(aligned(letters))
    del expected["haplotypes"]
    assert table.summarise(aligned(genotypes, ploidy=2)) == pytest.approx(expected)
