"""Demes models, demographies and dated samples, against msprime and closed forms."""

import math
from pathlib import Path

import demes
import msprime
import numpy as np
import pytest
from scipy import stats

import coalescent as co
from coalescent.models.demes_graph import from_demes, to_demes
from coalescent.models.demography import ConstantSize, ExponentialGrowth, Populations, Skyline
from coalescent.models.model import Model

REPORTED = Path(__file__).with_name("reported")
RATE = 1e-3
SKYLINE = Skyline([0, 0.1, 0.4], [1, 0.2, 3])
ISLANDS = Populations([1, 0.4], [[0, 2], [0.5, 0]], ["east", "west"])


def assert_same_means(ours, theirs):
    for (name, values), column in zip(ours.items(), np.transpose(theirs), strict=True):
        assert abs(values.mean() - column.mean()) < 4.5 * math.hypot(stats.sem(values), stats.sem(column)), (
            name
        )


def by_msprime(graph, times, count, seed, recombination_rate=0):
    """The expected π within each deme, π between the first two, and S, given each genealogy."""
    sets = [msprime.SampleSet(1, name, time, 1) for name, own in times.items() for time in own]
    groups = np.split(
        np.arange(len(sets), dtype=np.int32), np.cumsum([len(own) for own in times.values()])[:-1]
    )
    # msprime 1.4 misses a jump in size between two growing epochs that end at one size, so each is restated.
    demography = msprime.Demography.from_demes(graph)
    for deme in graph.demes:
        for epoch in deme.epochs:
            growth = math.log(epoch.end_size / epoch.start_size) / epoch.time_span
            demography.add_population_parameters_change(
                epoch.end_time, initial_size=epoch.end_size, growth_rate=growth, population=deme.name
            )
    demography.sort_events()
    replicates = msprime.sim_ancestry(
        sets,
        demography=demography,
        sequence_length=1,
        discrete_genome=False,
        recombination_rate=recombination_rate,
        num_replicates=count,
        random_seed=seed + 1,
    )
    return RATE * np.array(
        [
            [
                *trees.diversity(groups, mode="branch"),
                trees.divergence(groups, mode="branch"),
                trees.segregating_sites(mode="branch"),
            ]
            for trees in replicates
        ]
    )


def random_graph(rng):
    """Four demes with several epochs each, an admixture, flows that start and stop, and pulses."""

    def epochs(start, end):
        ends = [*sorted(rng.uniform(end, start, rng.integers(3)), reverse=True), end]
        sizes = rng.choice([150, 600, 2000], (len(ends), 2)).tolist()
        return [
            {"end_time": t, "start_size": a, "end_size": b} for t, (a, b) in zip(ends, sizes, strict=True)
        ]

    builder, share = demes.Builder(), rng.uniform(0.1, 0.9)
    builder.add_deme("R", epochs=[{"start_size": 500, "end_time": 3000}, *epochs(3000, 2000)])
    builder.add_deme("A", ancestors=["R"], epochs=epochs(2000, 0))
    builder.add_deme("B", ancestors=["R"], start_time=rng.choice([2000, 2500]), epochs=epochs(2000, 200))
    builder.add_deme(
        "C", ancestors=["A", "B"], proportions=[share, 1 - share], start_time=900, epochs=epochs(900, 0)
    )
    builder.add_migration(source="A", dest="B", rate=rng.uniform(0, 1e-3))
    builder.add_migration(demes=["A", "C"], rate=rng.uniform(0, 1e-3), start_time=700, end_time=300)
    builder.add_migration(source="A", dest="C", rate=rng.uniform(0, 1e-3), start_time=300)
    builder.add_pulse(
        sources=["B", "C"], dest="A", proportions=[0.2, share / 2], time=rng.choice([200.5, 500])
    )
    builder.add_pulse(sources=["A"], dest="C", proportions=[0.3], time=300)
    return builder.resolve()


@pytest.mark.parametrize("seed", range(8))
def test_random_demes_models_match_msprime(seed):
    rng = np.random.default_rng(seed)
    graph, recombination = random_graph(rng), 5e-4 * (seed % 2)
    times = (
        {"A": [0, 0, 0], "C": [0, 0]} if seed < 3 else {"A": [0, 1200, rng.uniform(0, 2000)], "C": [600, 50]}
    )
    ours = co.simulate(
        graph,
        40_000,
        samples={"C": 2, "A": 3},
        sampling_times=times,
        mutation_rate=RATE,
        recombination_rate=recombination,
        random_seed=seed,
    )
    theirs = by_msprime(graph, times, 1500, seed, recombination)
    assert_same_means(ours.statistics(["pi_within", "pi_between", "ss"]), theirs)


@pytest.mark.parametrize(("name", "exact"), [("same_growth_twice", 2.453), ("one_growing", 4.597)])
def test_growing_epochs(name, exact):
    path = REPORTED / f"demes_{name}.yaml"
    pi = co.simulate(path, 200_000, samples={"A": 2}, mutation_rate=RATE, random_seed=1).statistics()["pi"]
    assert abs(pi.mean() - exact) < 4 * stats.sem(pi)
    history, size, _ = from_demes(path)
    pi = co.simulate(history, 200_000, samples=2, theta=4 * size * RATE, random_seed=1).statistics()["pi"]
    assert abs(pi.mean() - exact) < 4 * stats.sem(pi)


def test_selfing_is_refused():
    with pytest.raises(co.InputError, match="selfing"):
        co.simulate(REPORTED / "demes_selfing.yaml", samples={"A": 2}, mutation_rate=RATE)


@pytest.mark.parametrize("rho", [0, 3])
def test_a_dated_pair_differs_by_its_gap_too(rho):
    """Two sequences that are t apart differ at θ(1 + t) sites, with or without recombination."""
    model = f"2 -t 5 -r {rho} 100"
    pi = co.simulate(model, 100_000, sampling_times=[0.9, 0.2], random_seed=1).statistics()["pi"]
    assert abs(pi.mean() - 5 * 1.7) < 4 * stats.sem(pi)
    flagged = co.simulate(f"{model} -times {{t}} 0.2", 50, parameters={"t": 0.9}, random_seed=1)
    assert np.array_equal(flagged.statistics()["pi"], pi[:50])
    assert [sample.num_sites for sample in flagged] == pi[:50].tolist()


@pytest.mark.parametrize("flags", ["", "-r 4 50"])
def test_trees_and_sequences_keep_each_tip_at_its_own_time(cli, flags):
    out = cli("ms", 3, 300, "-L", "-T", "-t", 5, *flags.split(), "-times", 0, 50, 0, "-seeds", 1, 2, 3).out
    assert min(float(line.split()[1]) for line in out.splitlines() if line.startswith("time:")) > 50
    assert all(",(1:" in line or ",(3:" in line for line in out.splitlines() if line.endswith(";"))


def test_dated_islands_match_msprime():
    times, size = {"east": [0, 0.3, 0.1], "west": [1.0, 0.2]}, 500
    ours = co.simulate(
        ISLANDS, 60_000, samples=[3, 2], sampling_times=times, theta=4 * size * RATE, random_seed=1
    )
    generations = {name: [4 * size * time for time in own] for name, own in times.items()}
    theirs = by_msprime(to_demes(ISLANDS, size), generations, 4000, 1)
    assert_same_means(ours.statistics(["pi_within", "pi_between", "ss"]), theirs)
    assert ours[0].population_sizes == {"east": 3, "west": 2}


def test_a_deme_that_has_ended_is_sampled_at_its_end():
    graph, options = random_graph(np.random.default_rng(1)), {"mutation_rate": RATE, "random_seed": 1}
    runs = [
        co.simulate(graph, 20, samples={"A": 2, "B": 2}, sampling_times=times, **options).statistics()["ss"]
        for times in (None, [0, 0, 200, 200], {"B": 200})
    ]
    assert np.array_equal(runs[0], runs[1])
    assert np.array_equal(runs[0], runs[2])
    with pytest.raises(co.InputError, match="sampling time in deme B"):
        co.simulate(graph, samples={"B": 2}, sampling_times=[0, 300], **options)


@pytest.mark.parametrize(
    ("history", "samples", "flags"),
    [
        (ConstantSize(), 6, ""),
        (ExponentialGrowth(4), 6, "-G 4"),
        (SKYLINE, 6, "-eN 0.1 0.2 -eN 0.4 3"),
        (ISLANDS, {"west": 2, "east": 4}, "-I 2 4 2 -n 2 0.4 -ma x 2 0.5 x"),
    ],
)
def test_a_demography_equals_its_flags_and_its_graph(history, samples, flags):
    expected = co.simulate(f"6 -t 4 {flags}", 500, random_seed=1).statistics()["pi"]
    for model in (history, Model(history)):
        found = co.simulate(model, 500, samples=samples, theta=4, random_seed=1)
        assert np.array_equal(found.statistics()["pi"], expected)
    graph = to_demes(history, 1000, 25)
    found = co.simulate(graph, 500, samples=samples, mutation_rate=RATE, random_seed=1)
    assert np.mean(found.statistics()["pi"] == expected) > 0.99
    if history is not ISLANDS:
        back, size, years = from_demes(graph)
        assert (type(back), size, years) == (type(history), 1000, 25)
        for name, value in vars(history).items():
            assert getattr(back, name) == pytest.approx(value)


def test_a_demes_file_takes_parameters(tmp_path):
    (path := tmp_path / "model.yaml").write_text(
        "time_units: generations\ndemes: [{name: A, epochs: [{start_size: {N}}]}]\n"
    )
    sizes = np.repeat([100, 5000], 20_000)
    pi = co.simulate(
        path, parameters={"N": sizes}, samples=2, mutation_rate=RATE, random_seed=1
    ).statistics()["pi"]
    for half, mean in zip(np.split(pi, 2), (0.4, 20), strict=True):
        assert abs(half.mean() - mean) < 4 * stats.sem(half)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("3 -t 1e300", {}, "1e100"),
        ("3 -t 1e-320", {}, "1e-100"),
        ("3 -t 1 -G 1e-320", {}, "1e-100"),
        ("3 -t 1 -I 2 2 1 1e50", {}, "up to 1e9"),
        ("3 -t 1 -times 0 1", {}, "each of 3"),
        ("3 -t 1", {"sampling_times": [0, 1]}, "as many"),
        ("3 -t 1", {"sampling_times": [0, 1, -1]}, "sampling time"),
        ("3 -t 1", {"sampling_times": {"A": 1}}, "no deme A"),
        ("3 -t 1", {"theta": 1}, "for a Demography"),
        ("3 -t {a}", {"parameters": [1]}, "map names"),
        (SKYLINE, {"samples": 3}, "theta"),
        (SKYLINE, {"theta": 3}, "needs samples"),
        (ISLANDS, {"theta": 3, "samples": 4}, "needs samples"),
        (Model(fit_growth=True), {"theta": 3, "samples": 4}, "known history"),
        (to_demes(SKYLINE, 100), {"samples": 3, "mutation_rate": 1e300}, "mutation rate"),
        (to_demes(SKYLINE, 100), {"samples": 3, "mutation_rate": 1e-320}, "mutation rate"),
    ],
)
def test_bad_options(model, options, cause):
    with pytest.raises(co.InputError, match=cause):
        co.simulate(model, **options).statistics()


def test_a_simulated_sample_carries_its_dates():
    assert co.simulate("3 -t 1")[0].dates is None
    varied = co.simulate("3 -t 1 -times 0 {t} 1e-7", parameters={"t": [0.5, 2]})
    assert [sample.dates.latest.tolist() for sample in varied] == [[0, -0.5, -1e-7], [0, -2, -1e-7]]
    graph = to_demes(SKYLINE, 1000, generation_time=25)
    dates = co.simulate(graph, samples=3, sampling_times=[0, 5000, 70], mutation_rate=RATE)[0].dates
    assert (dates.earliest.tolist(), dates.unit) == ([0, -5000, -70], "years")
