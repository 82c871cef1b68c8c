"""Models, priors and observed data."""

import numpy as np
import pytest
from scipy import stats

import coalescent as co
from coalescent import InputError, abc

LINE = "8 -t 8 -I 2 3 5 2 -ej {T} 2 1"
PRIOR = {"T": stats.uniform(0.1, 1)}
DEMES = """
time_units: years
generation_time: 2
demes:
  - {name: root, epochs: [{start_size: 1000, end_time: {T}}]}  # split at {an unknown time}
  - {name: A, ancestors: [root], epochs: [{start_size: 300, end_size: {N}}]}
  - {name: B, ancestors: [root], epochs: [{start_size: 2000, end_time: 900}, {start_size: 500}]}
  - {name: C, ancestors: [A, B], proportions: [{p}, {1 - p}], start_time: 600, epochs: [{start_size: 400}]}
migrations:
  - {source: A, dest: B, rate: 0.001, start_time: 2000, end_time: 1000}
pulses:
  - {sources: [B], dest: A, time: {T / 10}, proportions: [0.3]}
"""


def test_draws_follow_the_constrained_prior():
    model = abc.Model(
        "4 -t {4 * N * mu}",
        {"a": "uniform(0, 1)", "b": stats.uniform(), "N": stats.randint(1, 4), "mu": 0.5},
        constraints=["0 < b < a"],
        derived={"gap": "a - b"},
    )
    table = abc.simulate(model, 20_000, random_seed=1)
    assert stats.kstest(table["a"], stats.beta(2, 1).cdf).pvalue > 1e-3
    assert np.array_equal(table["gap"], table["a"] - table["b"])
    excess = table["pi"] - 2 * table["N"]
    assert abs(excess.mean()) < 4 * stats.sem(excess)
    assert set(abc.fit(table, {"pi": 3.0}).samples["N"]) == {1, 2, 3}
    assert set(abc.validate(table, 5, random_seed=1).error) == {"a", "b", "N", "gap"}


def test_a_function_gets_discrete_draws_as_they_are():
    priors = {"k": stats.randint(1, 4), "x": stats.rv_discrete(values=([0.5, 1.5], [0.5, 0.5]))()}
    table = abc.simulate(abc.Model(lambda k, x: sum([x] * k), priors), 50, random_seed=1)
    assert np.array_equal(table["s1"], table["k"] * table["x"])
    assert table.manifest["models"][0]["priors"]["x"]["deciles"][0] == 0.5


def test_loci_share_a_draw_and_are_independent():
    table = abc.simulate(
        abc.Model("2 -t {theta}", {"theta": stats.uniform(1, 4)}, loci=5),
        20_000,
        statistics=["ss"],
        random_seed=1,
    )
    theta = table["theta"]
    variance = theta + theta**2
    for excess in (
        table["ss"] - theta,
        table["ss_var"] - variance,
        (table["ss"] - theta) ** 2 - variance / 5,
    ):
        assert abs(excess.mean()) < 4 * stats.sem(excess)
    loci = [co.Sample([[1] * sites, [0] * sites]) for sites in (1, 2, 3, 4, 10)]
    assert table.summarise(loci) == pytest.approx({"ss": 4, "ss_var": 12.5})


@pytest.mark.parametrize("split", [3000, 9000])
def test_demes_with_blanks_equals_the_fixed_model(tmp_path, split):
    """The pulse comes before or after the admixture, which changes how ms numbers the demes."""
    options = {"samples": {"A": 3, "B": 3, "C": 2}, "mutation_rate": 1e-3}
    priors = {
        "T": stats.rv_discrete(values=([3000, 9000], [0.5, 0.5]))(),
        "N": stats.randint(2000, 2001),
        "p": 0.2,
    }
    table = abc.simulate(abc.Model(DEMES, priors, **options), 60_000, random_seed=1)
    text = DEMES
    for blank, value in {"T": split, "N": 2000, "p": 0.2, "1 - p": 0.8, "T / 10": split / 10}.items():
        text = text.replace(f"{{{blank}}}", str(value))
    (tmp_path / "fixed.yaml").write_text(text)
    for name, theirs in (
        co.simulate(tmp_path / "fixed.yaml", 30_000, random_seed=2, **options).statistics().items()
    ):
        ours = table[name][table["T"] == split]
        assert abs(ours.mean() - theirs.mean()) < 4 * np.hypot(stats.sem(ours), stats.sem(theirs)), name


def test_demes_draws_must_all_be_valid():
    priors = {"T": stats.uniform(1900, 8000), "N": 2000, "p": 0.2}
    with pytest.raises(InputError, match="add a constraint"):
        abc.simulate(abc.Model(DEMES, priors, samples={"A": 4}, mutation_rate=1e-3), 5000, random_seed=1)


def test_observed_matches_msss(shared):
    table = abc.simulate(abc.Model(LINE, PRIOR), 10)
    for number, row in enumerate(np.loadtxt(shared / "abc/ms/tutorial.msss")[:10], 1):
        assert list(
            table.summarise(shared / "abc/ms/tutorial.ms", replicate=number).values()
        ) == pytest.approx(row, abs=1e-6)


def test_observed_from_fasta(tmp_path):
    rows = ["AAAA", "AAAT", "AAAT", "CAAA", "CAAA", "CGAA", "CGAA", "CGTA"]
    (tmp_path / "locus.fasta").write_text("".join(f">s{i}\n{row}\n" for i, row in enumerate(rows)))
    file, homes = tmp_path / "locus.fasta", {f"s{i}": "west" if i < 3 else "east" for i in range(8)}
    table = abc.simulate(abc.Model(LINE, PRIOR), 5000, random_seed=1)
    observed = table.summarise(file, population_map=homes)
    assert list(observed) == ["pi", "ss", "D", "pi_1", "pi_2", "pi_1_2"]
    assert (observed["ss"], observed["pi_1"], observed["pi_2"]) == pytest.approx((4, 2 / 3, 1))
    assert "left out thetaH, H" in abc.fit(table, observed).notes[0]
    assert list(abc.fit(table, observed, statistics=["pi_within"]).observed) == ["pi_1", "pi_2"]
    with pytest.raises(InputError, match="population map"):
        table.summarise(file)
    with pytest.raises(InputError, match="5 from east, 3 from west"):
        table.summarise(file, population_map=homes, populations=["east", "west"])
    with pytest.raises(InputError, match="8 sequences, and the model 9"):
        abc.simulate(abc.Model("9 -t 1"), 1).summarise(file)
    with pytest.raises(InputError, match="which deme"):
        abc.simulate(abc.Model("8 -t 1 -I 2 4 4 1"), 1).summarise(file, population_map=homes | {"s3": "west"})


@pytest.mark.parametrize(
    ("simulator", "options", "message"),
    [
        (LINE, {}, "T has no prior"),
        (LINE, {"priors": {"T": stats.uniform(0, -1)}}, "valid distribution"),
        (LINE, {"priors": {"T": "open('x')"}}, "not a distribution"),
        (LINE, {"priors": {"T": (0, 1)}}, "valid distribution"),
        (LINE, {"priors": PRIOR, "constraints": "T > 5"}, "almost never"),
        (LINE, {"priors": PRIOR, "derived": {"x": "T.real"}}, "cannot be read"),
        (LINE, {"priors": PRIOR, "derived": {"x": "log(-T)"}}, "finite"),
        (LINE, {"priors": PRIOR | {"H": 1}}, "already names"),
        (LINE, {"priors": {"T": stats.norm()}}, "-ej"),
        ("8 -t 5 -seeds 1 2 3", {}, "no -seeds"),
        (lambda x: x, {"priors": PRIOR}, "by name"),
        (lambda T: "text", {"priors": PRIOR}, "must return"),
    ],
)
def test_bad_models(simulator, options, message):
    with pytest.raises(InputError, match=message):
        abc.simulate(abc.Model(simulator, **options), 100, random_seed=1)
