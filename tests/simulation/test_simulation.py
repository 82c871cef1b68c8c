"""The simulator against ms, msprime and theory, and its statistics against their definitions."""

import csv
import math
from collections import Counter
from itertools import combinations, product

import demes
import msprime
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msprime import cli as mspms

import coalescent as co
from coalescent import _core

# The others are checked against their definitions with the descriptive statistics.
KINDS = [kind for kind in _core.STATISTICS if kind not in ("Fs", "Dstar", "Fstar", "R2", "raggedness")]
FIVE = ["pi", "ss", "D", "thetaH", "H"]


def spread_error(values):
    """The standard error of the sd of one value's worth of data, from the fourth moment."""
    return np.std((values - values.mean()) ** 2) / (2 * values.std()) if values.std() else 0.0


def assert_same_law(ours, mean, sd, size, label):
    scale = math.sqrt(1 / ours.size + 1 / size)
    assert abs(ours.mean() - mean) <= 4.5 * ours.std() * scale, label
    assert abs(ours.std() - sd) <= 4.5 * spread_error(ours) * scale, label


def test_every_row_of_real_ms(shared):
    with (shared / "abc/moments.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 17
    for row in rows:
        size = int(row["replicates"])
        found = co.simulate(row["ms_args"], size, random_seed=1).statistics(FIVE)
        for name, values in found.items():
            assert_same_law(
                values, float(row[f"{name}_mean"]), float(row[f"{name}_sd"]), size, (row["name"], name)
            )


@pytest.mark.parametrize(("n", "theta"), [(2, 0.5), (10, 5), (10, 3000), (300, 20)])
def test_the_spectrum_matches_theory(n, theta):
    found = co.simulate(f"{n} -t {theta}", 60_000, random_seed=2).statistics(["sfs", "ss", "haplotypes"])
    i = np.arange(1, n)
    expected = {f"sfs_{k}": theta / k for k in i[:9]} | {"haplotypes": np.sum(theta / (theta + np.arange(n)))}
    for name, mean in expected.items():
        assert abs(found[name].mean() - mean) < 4.5 * found[name].std() / math.sqrt(60_000), name
    assert_same_law(
        found["ss"],
        theta * np.sum(1 / i),
        math.sqrt(theta * np.sum(1 / i) + theta**2 * np.sum(1 / i**2)),
        math.inf,
        "",
    )


def random_command(rng):
    """Three demes with a random mix of flags, some at equal times, ending in one deme."""

    def size():
        return round(rng.uniform(0.2, 3), 2)

    def deme():
        return rng.integers(1, 4)

    def pair():
        return " ".join(map(str, rng.permutation(3)[:2] + 1))

    def matrix():
        return " ".join("x" if i == j else str(size() * rng.integers(2)) for i in range(3) for j in range(3))

    changes = [
        lambda: f"-eG @ {size() - 1:.2f}",
        lambda: f"-eg @ {deme()} {2 * size() - 1:.2f}",
        lambda: f"-eN @ {size()}",
        lambda: f"-en @ {deme()} {size()}",
        lambda: f"-eM @ {size()}",
        lambda: f"-em @ {pair()} {size()}",
        lambda: f"-ema @ 3 {matrix()}",
    ]
    start = f"9 -t 4 -I 3 4 3 2 {size()} -G {size()} -g {deme()} {size()} -m {pair()} {size()}"
    middle = [
        changes[rng.integers(7)]().replace("@", str(time))
        for time in sorted(rng.choice([0.05, 0.15, 0.3], 5))
    ]
    recombination = " -r 2 50" * rng.integers(2)
    return f"{start} {' '.join(middle)} -ej 0.4 3 2 -en 0.5 1 {size()} -ej 0.8 2 1{recombination}"


def msprime_statistics(replicates, sets):
    """Expected π within and between the sets, and sites, at a mutation rate of 1, from branch lengths."""
    pairs = list(combinations(range(len(sets)), 2))
    return np.array(
        [
            [
                *trees.diversity(sets, mode="branch"),
                *trees.divergence(sets, pairs, mode="branch"),
                trees.segregating_sites(mode="branch"),
            ]
            for trees in replicates
        ]
    )


def assert_same_means(simulation, theirs):
    ours = simulation.statistics(["pi_within", "pi_between", "ss"])
    for (name, values), column in zip(ours.items(), theirs.T, strict=True):
        error = math.hypot(values.std() / math.sqrt(values.size), column.std() / math.sqrt(column.size))
        assert abs(values.mean() - column.mean()) < 4.5 * error, name
    # Given the genealogy the sites are Poisson, which adds their mean to their variance.
    sites = theirs[:, -1]
    assert_same_law(ours["ss"], sites.mean(), math.sqrt(sites.var() + sites.mean()), sites.size, "spread")


@pytest.mark.parametrize("seed", range(12))
def test_random_demographies_match_msprime(seed):
    command = random_command(np.random.default_rng(seed))
    n, *flags = command.split()
    simulator = mspms.get_mspms_runner([n, "1", *flags, "-seeds", "1", "2", str(seed + 1)]).simulator
    theirs = 4 * msprime_statistics(simulator.run_replicates(4000), [[0, 1, 2, 3], [4, 5, 6], [7, 8]])
    assert_same_means(co.simulate(command, 100_000, random_seed=seed), theirs)


def test_a_demes_model_matches_msprime(tmp_path):
    builder = demes.Builder(time_units="years", generation_time=25)
    builder.add_deme("root", epochs=[{"start_size": 700, "end_time": 40_000}])
    builder.add_deme("A", ancestors=["root"], epochs=[{"start_size": 200, "end_size": 2000}])
    builder.add_deme("B", ancestors=["root"], epochs=[{"start_size": 500}])
    builder.add_deme(
        "C", ancestors=["A", "B"], proportions=[0.3, 0.7], start_time=8000, epochs=[{"start_size": 300}]
    )
    builder.add_migration(source="A", dest="B", rate=4e-4)
    builder.add_pulse(sources=["B"], dest="A", proportions=[0.2], time=15_000)
    graph, samples = builder.resolve(), {"A": 4, "B": 3, "C": 2}
    demes.dump(graph, tmp_path / "model.yaml")
    sets = [msprime.SampleSet(size, population=name, ploidy=1) for name, size in samples.items()]
    replicates = msprime.sim_ancestry(
        sets, demography=msprime.Demography.from_demes(graph), num_replicates=5000, random_seed=1
    )
    ours = co.simulate(tmp_path / "model.yaml", 100_000, samples=samples, mutation_rate=1e-3, random_seed=1)
    assert_same_means(ours, 1e-3 * msprime_statistics(replicates, [[0, 1, 2, 3], [4, 5, 6], [7, 8]]))
    assert Counter(ours[0].populations) == samples


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("-I 2 3 3 1 -g 1 5 -G 3", "-G 3 -I 2 3 3 1"),
        ("-G 2 -eg 0.1 1 5 -en 0.1 1 2", "-G 2 -eN 0.1 2"),
        ("-I 2 3 3 1 -g 1 4 -n 1 2", "-I 2 3 3 1 -en 0 1 2 -eg 0 1 4"),
        (
            "-es 0.3 1 0.5 -es 0.1 1 0.2 -en 0.1 2 9 -ej 1 2 1 -ej 2 3 1",
            "-es 0.1 1 0.2 -en 0.1 2 9 -es 0.3 1 0.5 -ej 1 2 1 -ej 2 3 1",
        ),
        ("-I 2 3 3 -ej 0.1 2 1 -eM 0.2 3", "-I 2 3 3 -ej 0.1 2 1 -ema 0.2 2 x 3 3 x"),
    ],
)
def test_the_ordering_rules(one, other):
    a, b = (
        co.simulate(f"6 -t 5 {flags}", 200, random_seed=1).statistics(["pi"])["pi"] for flags in (one, other)
    )
    assert np.array_equal(a, b)


def by_definition(sample, sizes):
    rows = sample.haplotypes[sample.row_haplotypes].astype(int)
    n, parts, counts = len(rows), np.split(rows, np.cumsum(sizes)[:-1]), rows.sum(axis=0)

    def differences(pairs):
        return np.mean([np.sum(a != b) for a, b in pairs])

    pi, theta_h = differences(combinations(rows, 2)), np.sum(counts**2) / math.comb(n, 2)
    within, between = [differences(combinations(part, 2)) for part in parts], differences(product(*parts))
    joint = Counter(zip(*(part.sum(axis=0) for part in parts), strict=True))
    one, other = (np.ptp(part, axis=0) > 0 for part in parts)
    return (
        {"private_1_2": np.sum(one & ~other), "private_2_1": np.sum(other & ~one)}
        | {"shared_1_2": np.sum(one & other), "fixed_1_2": np.sum(~one & ~other)}
        | {
            "pi": pi,
            "ss": len(counts),
            "thetaH": theta_h,
            "H": pi - theta_h,
            "thetaW": len(counts) / sum(1 / np.arange(1, n)),
        }
        | {
            "pi_1": within[0],
            "pi_2": within[1],
            "pi_1_2": between,
            "fst_1_2": between and 1 - np.mean(within) / between,
        }
        | {"haplotypes": len(np.unique(rows, axis=0))}
        | {"haplotype_diversity": np.mean([(a != b).any() for a, b in combinations(rows, 2)])}
        | {f"sfs_{i}": np.sum(counts == i) for i in range(1, n)}
        | {f"folded_sfs_{i}": np.sum(np.minimum(counts, n - counts) == i) for i in range(1, n // 2 + 1)}
        | {
            f"joint_sfs_{i}_{j}": joint[i, j]
            for i, j in list(product(*(range(size + 1) for size in sizes)))[1:-1]
        }
    )


@given(
    st.integers(2, 6),
    st.integers(2, 6),
    st.sampled_from(["-t 0.3", "-t 6", "-t 4 -r 5 40 -c 1 5", "-s 7 -r 3 9", "-t 9 -F 2"]),
    st.integers(0, 99),
)
def test_branch_counts_sequences_and_definitions_agree(first, second, flags, seed):
    simulation = co.simulate(f"{first + second} -I 2 {first} {second} 1 {flags}", 3, random_seed=seed)
    columns = simulation.statistics(KINDS)
    for index, sample in enumerate(simulation):
        found = {name: column[index] for name, column in columns.items()}
        assert co.summarise(sample, KINDS) == found
        del found["D"]
        assert found == pytest.approx(by_definition(sample, [first, second]))
        assert np.all(np.diff(sample.positions) >= 0)
        assert "-s" not in flags or found["ss"] == 7
        assert "-F" not in flags or found["folded_sfs_1"] == 0
        assert "-r" in flags or co.summarise(sample, KINDS, split=True) == found | {"D": columns["D"][index]}


def test_the_minor_count_keeps_the_rest_of_the_spectrum():
    found = co.simulate("8 -t 3 -F 3", 100_000, random_seed=1).statistics(["sfs"])
    for i, values in enumerate(found.values(), 1):
        assert abs(values.mean() - (3 / i if 3 <= i <= 5 else 0)) <= 4.5 * values.std() / math.sqrt(100_000)


def test_a_replicate_depends_on_its_seed_and_index_alone():
    command = "12 -t 5 -r 4 100 -c 1 9 -I 2 6 6 1"
    runs = [
        co.simulate(command, count, random_seed=3, num_threads=threads)
        for count, threads in [(3000, 1), (3001, 2), (50_000, 7)]
    ]
    first, *others = (run.statistics()["pi"][:3000] for run in runs)
    assert all(np.array_equal(first, other) for other in others)
    assert np.array_equal(runs[0][-1].haplotypes, runs[2][2999].haplotypes)
    assert not np.array_equal(first, co.simulate(command, 3000).statistics()["pi"])


def test_parameters_vary_by_replicate():
    theta = np.repeat([1.0, 30.0], 20_000)
    pi = co.simulate(
        "ms 4 -t {theta} -eN 0 {size}", parameters={"theta": theta, "size": 2}, random_seed=1
    ).statistics()["pi"]
    for half, mean in zip(np.split(pi, 2), (2, 60), strict=True):
        assert abs(half.mean() - mean) < 4.5 * half.std() / math.sqrt(half.size)


def test_an_unknown_root_allows_only_folded_statistics():
    sample = co.Sample(["AAT", "ACT", "GCT", "GCT"])
    assert co.summarise(sample).keys() == {"pi", "ss", "D"}
    assert co.summarise(sample)["pi"] == pytest.approx(sample.summary.pi)
    with pytest.raises(co.InputError, match="ancestral"):
        co.summarise(sample, ["H"])


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (["5"], {}, "no mutations"),
        (["5 -t tbs"], {}, "{name}"),
        (["5 -t {a}"], {}, "parameters are"),
        (["5 -t {a}", 3], {"parameters": {"a": [1, 2]}}, "one for each"),
        (["5 -t {a}"], {"parameters": {"a": [1, -2]}}, "a is -2"),
        (["5 -t 1", -1], {}, "replicates"),
        (["5 -t 1", 10**15], {}, "memory"),
        (["5 -t 1"], {"mutation_rate": 1}, "demes model"),
        (["missing.yaml"], {}, "not a demes model"),
        ([5], {}, "command line"),
    ],
)
def test_bad_models(arguments, options, cause):
    with pytest.raises(co.InputError, match=cause):
        co.simulate(*arguments, **options).statistics()


@pytest.mark.parametrize("rho", [1, 20, 300])
def test_recombination_gives_a_pair_its_exact_variance(rho):
    """Hudson (1983): trees that are x apart have a correlation of (x + 18) / (x² + 13x + 18)."""
    theta, x = 30, np.linspace(0, rho, 200_001)
    correlation = np.trapezoid(2 * (rho - x) / rho**2 * (x + 18) / (x**2 + 13 * x + 18), x)
    found = co.simulate(f"2 -t {theta} -r {rho} 1000000", 600_000 // (rho + 10), random_seed=1).statistics()
    assert_same_law(found["ss"], theta, math.sqrt(theta + theta**2 * correlation), math.inf, rho)


def test_a_long_recombining_locus_keeps_statistics_and_sequences_equal():
    """It is long enough for the store of pieces to be tidied, and has several demes and conversion."""
    simulation = co.simulate("30 -t 200 -r 300 5000 -c 1 200 -I 4 10 0 12 8 5", 3, random_seed=1)
    kinds = ["pi", "ss", "sfs", "pi_within", "pi_between", "site_classes", "haplotypes", "R2"]
    columns = simulation.statistics(kinds)
    for index, sample in enumerate(simulation):
        expected = {name: column[index] for name, column in columns.items()}
        assert co.summarise(sample, kinds, populations=list("1234")) == expected
