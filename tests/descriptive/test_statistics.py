"""The statistics against their definitions, and their tests against their nominal size."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coalescent as co
from coalescent.descriptive.mismatch import _expectations, _mean_times
from coalescent.descriptive.neutrality import TESTS, Outcome
from coalescent.descriptive.pairs import holm

KINDS = ["Fs", "Dstar", "Fstar", "R2", "raggedness"]
UNTESTED = {"simulations": 0, "permutations": 0}


def exact_fs(n, haplotypes, pi):
    stirling = [1]
    for m in range(n):
        stirling = [m * own + below for own, below in zip([*stirling, 0], [0, *stirling], strict=True)]
    terms = [number * Fraction(pi) ** k for k, number in enumerate(stirling)]
    odds = sum(terms[haplotypes:]) / sum(terms[:haplotypes])
    return math.log(odds.numerator) - math.log(odds.denominator)


def differences(rows):
    return (rows[:, None] != rows).sum(axis=2)


@given(
    st.integers(4, 12),
    st.sampled_from(["-t 0.3", "-t 6", "-t 4 -r 5 40", "-s 7 -r 3 9", "-t 30 -G 20"]),
    st.integers(0, 99),
)
def test_trees_sequences_and_definitions_agree(n, flags, seed):
    simulation = co.simulate(f"{n} {flags}", 3, random_seed=seed)
    columns = simulation.statistics(KINDS)
    for index, sample in enumerate(simulation):
        found = co.summarise(sample, KINDS)
        np.testing.assert_array_equal([columns[kind][index] for kind in KINDS], list(found.values()))
        if not sample.num_sites:
            assert np.isnan(list(found.values())).all()
            continue
        rows = sample.haplotypes[sample.row_haplotypes]
        pairs = differences(rows)[np.triu_indices(n, 1)]
        singletons = ((rows[:, None] == rows).sum(axis=1) == 1).sum(axis=1)
        assert found["R2"] == pytest.approx(
            np.sqrt(np.mean((singletons - pairs.mean() / 2) ** 2)) / sample.num_sites
        )
        assert found["Fs"] == pytest.approx(exact_fs(n, len(sample.counts), pairs.mean()), abs=1e-9)
        assert found["raggedness"] == pytest.approx(
            (np.diff(np.bincount(pairs), append=0) ** 2).sum() / len(pairs) ** 2
        )


@pytest.mark.parametrize("counts", [[1] * 300, [150, 150]])
def test_fs_keeps_its_digits_far_in_either_tail(counts):
    rows = np.eye(300, dtype=int) if len(counts) > 2 else [[0] * 4000, [1] * 4000]
    found = co.summarise(co.Sample(rows, counts), ["Fs", "pi"])
    assert abs(found["Fs"]) > 700
    assert found["Fs"] == pytest.approx(exact_fs(300, len(counts), found["pi"]), rel=1e-11)


@pytest.mark.parametrize(("n", "theta"), [(5, 1), (40, 6)])
def test_the_denominator_of_d_star_estimates_the_variance_of_its_numerator(n, theta):
    found = co.simulate(f"{n} -t {theta}", 200_000, random_seed=3).statistics(["Dstar", "ss", "folded_sfs"])
    numerator = n / (n - 1) * found["ss"] - (1 / np.arange(1, n)).sum() * found["folded_sfs_1"]
    # The denominator depends on S alone, so it is read off wherever the numerator is not 0.
    usable = np.abs(numerator) > 1e-6
    variances = np.zeros(int(found["ss"].max()) + 1)
    variances[found["ss"][usable].astype(int)] = (numerator[usable] / found["Dstar"][usable]) ** 2
    excess = numerator**2 - variances[found["ss"].astype(int)]
    error = excess.std() / math.sqrt(len(excess))
    assert abs(excess.mean()) < 4 * error < 0.04 * numerator.var()


def test_f_star_is_defined_for_every_small_sample():
    for n in range(4, 12):
        for sites in (1, 2, 50):
            assert np.isfinite(
                co.simulate(f"{n} -s {sites}", 20, random_seed=1).statistics(["Fstar"])["Fstar"]
            ).all()


def test_the_deviations_are_those_between_genealogies_and_between_samples():
    rows = [co.describe(each, **UNTESTED).all for each in co.simulate("10 -t 5", 3, random_seed=1)]
    for row in rows:
        found = co.simulate(f"10 -t {row.pi}", 100_000, random_seed=1).statistics(["pi"])["pi"]
        assert row.pi_sd == pytest.approx(found.std(), rel=0.02)
        # This is Tajima's unbiased variance, with θ² estimated by S(S − 1)/(a₁² + a₂).
        s, a1, a2 = row.segregating_sites, *((1 / np.arange(1, 10) ** power).sum() for power in (1, 2))
        assert row.theta_w_sd**2 == pytest.approx((s + a2 * s * (s - 1) / (a1**2 + a2)) / a1**2)
    row = co.describe(co.Sample(["A", "C", "G"], [6, 3, 1]), **UNTESTED).all
    copies = np.random.default_rng(1).multinomial(10, [0.6, 0.3, 0.1], 200_000)
    assert row.haplotype_diversity_sd == pytest.approx(
        ((copies * (copies - 1)).sum(axis=1) / 90).std(), rel=0.008
    )


def test_a_nominal_five_percent_rejects_three_to_seven():
    kinds = [test.kind for test in TESTS.values()]
    data = co.simulate("30 -t 8", 6000, random_seed=1).statistics([*kinds, "ss"])
    rejected = dict.fromkeys(TESTS, 0)
    for sites in np.unique(data["ss"]).astype(int):
        null = co.simulate(f"30 -s {sites}", 1000, random_seed=100 + sites).statistics(kinds)
        for name, test in TESTS.items():
            values = data[test.kind][data["ss"] == sites]
            rejected[name] += sum(Outcome(value, null[test.kind]).p(test.tail) <= 0.05 for value in values)
    assert all(0.03 < count / 6000 < 0.07 for count in rejected.values()), rejected


def test_p_values_are_the_tails_of_the_null_with_the_samples_own_n_and_s():
    sample = co.simulate("25 -t 20 -G 8", random_seed=4)[0]
    row = co.describe(sample, random_seed=1).all
    null = co.simulate(f"25 -s {sample.num_sites}", 40_000, random_seed=2).statistics(
        [test.kind for test in TESTS.values()]
    )
    for name, test in TESTS.items():
        value = getattr(row, name)
        below = np.mean(null[test.kind] < value) / 2 + np.mean(null[test.kind] <= value) / 2
        tails = 2 if test.tail == "both" else 1
        expected = 2 * min(below, 1 - below) if tails == 2 else below
        assert getattr(row, f"{name}_p") == pytest.approx(
            expected, abs=tails * (4.5 * math.sqrt(below * (1 - below) / 10_000) + 1e-4)
        )


def test_a_third_allele_does_not_push_d_star_outside_its_null():
    rows = ["AAA", "CAA", "GCA", "GCT"]
    assert co.describe(co.Sample(rows, [3] * 4), random_seed=1).all.fu_li_d_star_p > 0.05


@given(st.lists(st.text("ACGN", min_size=6, max_size=6), min_size=4, max_size=9))
def test_each_column_counts_by_the_sequences_that_have_it(rows):
    rows = [f"{row}A" for row in rows]
    columns = [[cell for cell in column if cell != "N"] for column in zip(*rows, strict=True)]
    varying = [column for column in columns if len(set(column)) > 1]
    found = co.describe(co.Sample(rows), **UNTESTED).all
    assert found.segregating_sites == len(varying)
    assert found.sites == sum(len(column) > 1 for column in columns)
    assert found.tested_sites == sum(len(column) == len(rows) for column in varying)
    assert found.pi == pytest.approx(
        sum(np.mean([a != b for a, b in itertools.combinations(each, 2)]) for each in varying)
    )
    assert found.theta_w == pytest.approx(
        sum(1 / sum(1 / i for i in range(1, len(each))) for each in varying)
    )


@given(st.lists(st.text("ACGT", min_size=3, max_size=3), min_size=7, max_size=7))
def test_pi_within_and_between_count_a_difference_once_at_any_site(rows):
    sample = co.Sample(rows, populations="xxxyyyy")
    between = differences(np.array([list(row) for row in rows]))
    found = co.summarise(sample, ["pi", "pi_within", "pi_between"], split=False)
    expected = [
        between.sum() / 42,
        between[:3, :3].sum() / 6,
        between[3:, 3:].sum() / 12,
        between[:3, 3:].mean(),
    ]
    assert list(found.values()) == pytest.approx(expected)
    assert found["pi"] == sample.summary.pi == co.describe(sample, **UNTESTED).all.pi


def exact_p(rows, relabellings, statistic):
    values = np.array(
        [statistic(co.describe(co.Sample(rows, populations=each), **UNTESTED)) for each in relabellings]
    )
    return np.mean(values >= values[0] - 1e-9, axis=0)


def within_chance(found, exact, permutations):
    return np.all(
        np.abs(np.array(found) - exact) <= 4 * np.sqrt(exact * (1 - exact) / permutations) + 1 / permutations
    )


@pytest.mark.parametrize("last", ["ACTTAG", "NCTTAN"])
def test_pairwise_p_values_are_those_of_every_relabelling(last):
    rows = ["AAAAAA", "AAAAAA", "AATAAA", "ACAAAA", "ACTTAA", "AAAAAA", "GCTTCA", last]
    every = [["xy"[row not in chosen] for row in range(8)] for chosen in itertools.combinations(range(8), 3)]
    measures = ["phi_st", "f_st", "d_xy", "d_a"]
    exact = exact_p(rows, every, lambda result: [getattr(result.pairs[0], name) for name in measures])
    result = co.describe(
        co.Sample(rows, populations=every[0]), simulations=0, permutations=100_000, random_seed=1
    )
    assert within_chance([getattr(result.pairs[0], f"{name}_p") for name in measures], exact, 100_000)
    assert within_chance(result.phi_st_p, exact[0], 100_000)


def test_nested_p_values_are_those_of_every_relabelling():
    rows, labels = ["AAAA", "AAAT", "ACAT", "ACAT", "GCTA", "GCTT", "GCAA", "GAAA", "GCTA"], "aabbccddd"
    groups = {"a": "x", "b": "x", "c": "y", "d": "y"}

    def nested(labels, groups, **options):
        return co.describe(
            co.Sample(rows, populations=labels), groups=groups, **UNTESTED | options
        ).amova_groups

    found = nested(labels, groups, permutations=50_000, random_seed=1)
    halves = [sorted(set(itertools.permutations(half))) for half in (labels[:4], labels[4:])]
    phi_sc = np.array([nested(one + two, groups)[1].phi for one, two in itertools.product(*halves)])
    assert within_chance(found[1].p, np.mean(phi_sc >= found[1].phi - 1e-9), 50_000)
    top = np.array(
        [
            nested(labels, dict(zip("abcd", each, strict=True)))[0].variance
            for each in itertools.permutations("xxyy")
        ]
    )
    assert within_chance(found[0].p, np.mean(top >= found[0].variance - 1e-9), 50_000)


def test_holms_rule_by_hand():
    np.testing.assert_allclose(
        holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9])), [0.09, np.nan, 0.04, 0.09, 0.9]
    )


@pytest.mark.parametrize(("theta", "growth"), [(0.05, 0), (4, 0), (40, 30), (3000, 2000)])
def test_expected_mismatches_are_those_of_simulated_pairs(theta, growth):
    pairs = (
        co.simulate(f"2 -t {theta} -G {growth}", 200_000, random_seed=1).statistics(["ss"])["ss"].astype(int)
    )
    shares, rates = np.bincount(pairs) / len(pairs), np.array([float(growth)])
    expected = _expectations(len(shares), np.array([theta]), rates)[0]
    assert np.abs(np.cumsum(shares - expected)).max() < 2 / math.sqrt(len(pairs))
    assert 2 * theta * _mean_times(rates)[0] == pytest.approx(
        pairs.mean(), abs=4 * pairs.std() / math.sqrt(len(pairs))
    )


def test_growth_is_fitted_to_the_mismatches_or_given():
    samples = list(co.simulate("60 -t 300 -G 200", 25, random_seed=1))
    assert 100 < np.median([co.describe(each, **UNTESTED).mismatch.growth for each in samples]) < 600
    result = co.describe(samples[0], growth=200, **UNTESTED)
    found, pi = result.mismatch, result.all.pi
    assert (found.growth, found.fitted) == (200, False)
    classes = np.arange(len(found.observed))
    assert found.constant_size == pytest.approx((pi / (1 + pi)) ** classes / (1 + pi), abs=1e-5)
