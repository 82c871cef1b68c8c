"""The memoised recursion under both models, and what it lists."""

import math
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

import coalescent as co
import oracles
from coalescent import _core
from coalescent.samples.data import models
from oracles import gene_trees, simulated

allele_counts = (
    st.lists(st.integers(1, 9), min_size=1, max_size=7).filter(lambda c: sum(c) > 1).map(co.AlleleCounts)
)


@given(gene_trees(most_nodes=6, most_copies=3), st.floats(0.01, 50))
def test_infinite_sites_match_the_plain_recursion(sample, theta):
    assert co.Recursion(sample).log_likelihood(theta) == pytest.approx(
        oracles.log_likelihood(sample, theta), abs=1e-10
    )


@given(allele_counts, st.floats(0.01, 50))
def test_infinite_alleles_match_ewens(alleles, theta):
    ewens = co.likelihood(alleles, theta)
    assert (ewens.method, ewens.standard_error) == ("exact", 0)
    assert co.Recursion(alleles).log_likelihood(theta) == pytest.approx(ewens.log_likelihood, abs=1e-10)


@given(gene_trees(most_nodes=7, most_copies=4) | allele_counts)
def test_the_size_is_known_beforehand(data):
    recursion = co.Recursion(data)
    assert sum(_core.graph_size(model)[0] for model in models(data)) == recursion.num_configurations


@pytest.mark.parametrize(
    ("notation", "theta", "expected"),
    [
        ("1^2_3^1", 1, (1 / 6, 9, 6)),
        ("1^2_3^1", 2, (2 / 9, 9, 6)),
        ("1^1_2^2", 1, (1 / 8, 8, 5)),
        ("2^3_4^2", 1, (6.510416666666665e-4, 80, 21450)),
    ],
)
def test_the_java_frameworks_allele_values(cli, notation, theta, expected):
    found = cli("count", notation, "--theta", theta, "--json").json
    assert (
        math.exp(found["log_likelihood"]),
        found["configurations"],
        found["genealogies"],
    ) == pytest.approx(expected)
    assert str(co.AlleleCounts(notation)) == notation


def test_probabilities_match_simulated_frequencies():
    theta, repeats = 1.0, 12_000

    def shape(tree, node=0):
        return int(tree.counts[node]), tuple(
            sorted(shape(tree, child) for child in np.flatnonzero(tree.parents == node))
        )

    def symmetries(shape):
        same = Counter(shape[1]).values()
        return math.prod(map(math.factorial, same)) * math.prod(map(symmetries, shape[1]))

    samples = oracles.urn_samples(4, theta, repeats, seed=1)
    for describe, prepare, divisor in [
        (lambda sample: shape(sample.gene_tree), lambda sample: sample, symmetries),
        (lambda sample: sample.alleles().counts, lambda sample: sample.alleles(), lambda _: 1),
    ]:
        keys = [describe(sample) for sample in samples]
        for key, seen in Counter(keys).most_common(12):
            p = math.exp(co.Recursion(prepare(samples[keys.index(key)])).log_likelihood(theta)) / divisor(key)
            assert abs(seen - repeats * p) < 4 * math.sqrt(repeats * p * (1 - p))


def test_table_1_has_the_java_frameworks_profile():
    recursion = co.Recursion(co.datasets.load("wakeley-2009"))
    assert [level.entries for level in recursion.profile] == [1, 1, 1, 1, 2, 2, 2, 2, 1]
    assert sum(level.hits for level in recursion.profile) == len(list(recursion.moves(1))) - 12
    assert all(level.bytes > 0 for level in recursion.profile)


@pytest.mark.parametrize(
    "data", [simulated(5, 2, 3), simulated(4, 2, 4, root="unknown"), co.AlleleCounts([4, 2, 2, 1])]
)
def test_the_lists_agree_with_the_sums(data):
    recursion, theta = co.Recursion(data), 1.7
    p = dict(zip(recursion.configurations(), np.exp(recursion.log_probabilities(theta)), strict=True))
    assert len(p) == recursion.num_configurations
    for configuration, moves in recursion.graph(theta).items():
        assert p[configuration] == pytest.approx(
            sum(move.coefficient * p[move.target] for move in moves) if moves else 1
        )
    genealogies = list(recursion.genealogies(theta))
    logs = [genealogy.log_probability for genealogy in genealogies]
    assert len({genealogy.moves for genealogy in genealogies}) == len(logs) == recursion.num_genealogies
    assert logs == sorted(logs, reverse=True)
    assert logs == pytest.approx([sum(math.log(move.coefficient) for move in g.moves) for g in genealogies])
    assert np.logaddexp.reduce(logs) == pytest.approx(recursion.log_likelihood(theta))


def test_genealogies_are_lazy_and_limited():
    recursion = co.Recursion(co.AlleleCounts("2^3_9^4"), max_memory=0.005)
    assert recursion.num_genealogies > 2**64
    assert len(list(islice(recursion.genealogies(1), 3))) == 3
    with pytest.raises(co.TooLargeError, match="genealogies"):
        list(recursion.genealogies(1))


def test_too_many_configurations_are_refused_with_their_number(cli):
    outcome = cli("count", "griffiths-tavare-1994")
    assert outcome.status == 2
    assert "218,486,135 configurations" in outcome.err


@pytest.mark.parametrize(("kind", "length"), [("configurations", 13), ("moves", 16), ("genealogies", 5)])
def test_the_command_lists(cli, kind, length):
    arguments = ["count", "wakeley-2009", "--theta", 2, "--list", kind]
    assert len(cli(*arguments, "--json").json["list"]) == length
    assert len(cli(*arguments, "--limit", 2, "--profile").out.splitlines()) == 3 + 11 + 4


def test_the_allele_mle_solves_ewens_equation(cli):
    alleles = co.datasets.load("griffiths-tavare-1994").alleles()
    assert (alleles.n, alleles.num_alleles) == (55, 14)
    root = optimize.brentq(lambda theta: np.sum(theta / (theta + np.arange(55))) - 14, 1, 50)
    assert co.mle(alleles).theta == pytest.approx(root, rel=1e-8)
    assert cli("mle", "griffiths-tavare-1994", "--model", "infinite-alleles", "--json").json[
        "theta"
    ] == pytest.approx(root)


@pytest.mark.parametrize("counts", [[2] + [1] * 3000, [10**6, 5, 1], [30_000] * 40])
def test_large_allele_samples(counts):
    alleles = co.AlleleCounts(counts)
    fit = co.mle(alleles)
    assert np.sum(fit.theta / (fit.theta + np.arange(alleles.n))) == pytest.approx(len(counts), rel=1e-7)


def test_one_allele_gives_zero_and_distinct_alleles_give_no_estimate():
    assert co.mle(co.AlleleCounts([9])).theta == 0
    with pytest.raises(co.InputError, match="no finite estimate"):
        co.mle(co.AlleleCounts("1^6"))


@pytest.mark.parametrize("counts", ["1^2 3^1", "3", "1^", "1^9999999999", [1], [2, -1], [1.5, 2], 7, []])
def test_bad_allele_counts(counts):
    with pytest.raises(co.InputError):
        co.AlleleCounts(counts)
