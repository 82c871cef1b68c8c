"""Estimates that allow for the mutations which parsimony cannot see."""

import json
import math
from unittest import mock

import msprime
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import coalescent as co
from coalescent import _core
from coalescent.gene_trees import hidden
from coalescent.inference import correction, estimation
from coalescent.samples import limits
from oracles import gene_trees

QUICK = {"random_seed": 1, "draws": 1000}


def finite_sites(seed, n=40, theta=15, shape=0.08, length=360, **options):
    """Sequences with hot spots, a sample with a column for each of their mutations, and the tree sequence."""
    rates = np.random.default_rng(seed).gamma(shape, size=length)
    rates = msprime.RateMap(position=np.arange(length + 1), rate=theta * rates / rates.sum())
    trees = msprime.sim_ancestry(n, ploidy=1, population_size=0.5, sequence_length=length, random_seed=seed)
    trees = msprime.sim_mutations(trees, rates, model=msprime.HKY(20), random_seed=seed + 10**6)
    rows = ["".join(row) for row in np.transpose([site.states() for site in trees.variants()])]
    tree = trees.first()
    carriers = [np.isin(range(n), list(tree.samples(node))) for node in trees.mutations_node]
    ideal = co.Sample(np.transpose(carriers), root="unknown")
    return co.Sample(rows, recombining=False, **options), ideal, trees


@pytest.fixture(scope="module")
def sample():
    sample = finite_sites(3)[0]
    assert 0.2 < sample.treatment.homoplasy < 0.5
    return sample


def test_replaying_the_expected_mutations_gives_back_what_was_seen(monkeypatch):
    monkeypatch.setattr(hidden, "CAUTION", 0)
    ratios = []
    for seed in range(1, 31):
        tree = finite_sites(seed, shape=0.3, conflicts="split")[0].gene_tree
        lengths = np.bincount(tree.chains() - 1, hidden.expected_mutations(tree, 2), tree.num_mutations)
        with monkeypatch.context() as patch:
            patch.setattr(_core, "replay_mutations", replay := mock.Mock(wraps=_core.replay_mutations))
            hidden.expected_mutations(tree, 2)
        if replay.called:
            found = _core.replay_mutations(tree, lengths.tolist(), replay.call_args[0][2], 500, 99, 2)[1]
            ratios.append(sum(found) / 500 / tree.num_mutations)
    assert len(ratios) > 20
    assert abs(np.mean(ratios) - 1) < 4 * stats.sem(ratios) < 0.02


def test_most_of_the_missing_mutations_are_restored():
    pairs = [finite_sites(seed, conflicts="split")[:2] for seed in range(1, 101)]
    missing = np.array([ideal.num_sites - each.gene_tree.num_mutations for each, ideal in pairs])
    restored = np.array([(hidden.expected_mutations(each.gene_tree, 2) - 1).sum() for each, _ in pairs])
    assert stats.ttest_rel(restored, missing / 2, alternative="greater").pvalue < 0.05
    assert restored.sum() < 1.1 * missing.sum()


def test_theta_and_the_tmrca_are_within_a_tenth_of_what_the_true_mutations_give():
    ratios, covered, options = [], [], {"mutation_rate": 1, "random_seed": 1, "standard_error": 0.1}
    for seed in range(1001, 1081):
        sample, ideal, trees = finite_sites(seed, n=24, theta=12, conflicts="split")
        past, best = co.ancestry(sample, **options), co.ancestry(ideal, **options)
        both = (past, past.uncorrected or past)
        ratios.append([each.theta_posterior.median / best.theta_posterior.median for each in both])
        ratios[-1] += [each.tmrca_years.mean / best.tmrca_years.mean for each in both]
        low, high = past.tmrca_years.interval
        covered.append(low < 12 * trees.max_root_time < high)
    theta, plain_theta, tmrca, plain_tmrca = np.mean(ratios, axis=0)
    assert plain_theta < theta
    assert abs(theta - 1) < 0.1
    assert plain_tmrca < 0.8
    assert abs(tmrca - 1) < 0.1
    assert stats.binomtest(sum(covered), len(covered), 0.95, alternative="less").pvalue > 0.01


@given(gene_trees(8, 3), st.data())
def test_a_restored_tree_is_the_same_tree_with_longer_edges(given, data):
    tree = given.gene_tree
    sizes = data.draw(st.lists(st.integers(1, 4), min_size=tree.num_mutations, max_size=tree.num_mutations))
    whole = hidden.restore(tree, np.array(sizes, float))

    def paths(of):
        found = [[]]
        for node, parent in enumerate(of.parents[1:]):
            found.append([*found[parent], of.columns[node]])
        return [found[node] for node in of.row_nodes]

    size_of = dict(zip(tree.columns, sizes, strict=True))
    for short, long in zip(paths(tree), paths(whole), strict=True):
        assert [column for column in long if column != hidden.HIDDEN] == short
        assert len(long) == sum(size_of[column] for column in short)
    assert np.array_equal(whole.counts[whole.row_nodes], tree.counts[tree.row_nodes])
    assert whole.n == tree.n


def test_a_root_among_hidden_mutations_is_shared_between_the_seen_nodes():
    whole = hidden.restore(co.Sample(["A", "A", "C"]).gene_tree, np.array([4.0]))
    assert hidden.split_roots(whole, np.array([0.1, 0.4, 0, 0.2, 0.3])) == pytest.approx([0.45, 0.55])


@pytest.mark.parametrize("analysis", [co.mle, co.posterior, co.ancestry])
@pytest.mark.parametrize("action", ["none", "drop"])
def test_data_without_split_sites_are_left_alone(sample, analysis, action):
    data = finite_sites(3)[1] if action == "none" else sample.with_options(conflicts="drop")
    on, off = (
        analysis(data, correct=correct, random_seed=1, standard_error=0.05).to_dict()
        for correct in (True, False)
    )
    for result in (on, off):
        del result["seconds"], result["setup_seconds"]
    assert on == off
    assert on["correction"] is on["uncorrected"] is None


def test_the_uncorrected_estimate_stands_beside_and_the_likelihood_is_that_of_the_split_tree(sample):
    fit, plain = co.mle(sample, random_seed=1), co.mle(sample, correct=False, random_seed=2)
    aside = fit.uncorrected
    assert abs(aside.theta - plain.theta) < 4 * math.hypot(aside.theta_error, plain.theta_error) + 0.02
    assert fit.theta > 1.05 * plain.theta
    assert fit.mutations == plain.mutations == sample.gene_tree.num_mutations
    at = co.likelihood(sample, plain.theta, random_seed=3)
    assert abs(at.log_likelihood - plain.log_likelihood) < 4 * math.hypot(
        at.standard_error, plain.standard_error
    )
    assert "uncorrected: θ" in fit.summary()
    assert "not corrected" in plain.notes[0]
    assert json.loads(fit.to_json())["uncorrected"]["theta"] == aside.theta
    assert fit.records()[0]["correction_hidden_mutations"] > 0


def test_intervals_gain_the_error_of_the_correction(sample, monkeypatch):
    def variances():
        fit, joint = co.mle(sample, **QUICK), co.mle(sample, fit_growth=True, **QUICK)
        past, belief = co.ancestry(sample, 15, **QUICK), co.posterior(sample, random_seed=1)
        logs = np.log(
            [
                fit.interval,
                belief.interval,
                past.tmrca.interval,
                (1 + joint.growth, 1 + joint.growth_interval[1]),
            ]
        )
        return (np.diff(logs)[:, 0] / 1.96 / [2, 2, 2, 1]) ** 2, fit.correction, joint.p_value

    monkeypatch.setattr(correction, "AGE_POWER", 0)
    wide, errors, p = variances()
    monkeypatch.setattr(correction, "ERRORS", {})
    narrow, _, smaller_p = variances()
    added = np.square([errors.theta_sd, errors.theta_sd, errors.age_sd, errors.growth_sd])
    assert wide - narrow == pytest.approx(added, rel=0.2)
    assert p >= smaller_p


def test_genealogies_give_back_the_data_and_the_corrected_tmrca(sample):
    past = co.ancestry(sample, random_seed=1)
    trees = past.genealogies(1000, random_seed=1)
    heights = [tree.times[-1] for tree in trees]
    assert abs(np.mean(heights) - past.tmrca.mean) < 4 * stats.sem(heights)
    assert np.std(heights) == pytest.approx(past.tmrca.sd, rel=0.15)
    found = np.transpose([site.states() for site in trees[0].tree_sequence().variants()])
    assert np.array_equal(found, np.array(list("ACGT"))[sample.haplotypes[sample.row_haplotypes]])
    assert len(trees[0].mutations) == len(past.mutation_ages) == past.mutations
    assert sum(root.probability for root in past.roots) == pytest.approx(1)


def test_each_locus_is_corrected_and_threads_change_nothing(sample):
    one = co.mle(sample, random_seed=1)
    two, again = (co.mle([sample, sample], random_seed=1, num_threads=threads) for threads in (1, 3))
    assert (two.theta, two.interval) == (again.theta, again.interval)
    assert two.theta == pytest.approx(one.theta, rel=0.01)
    assert (two.mutations, two.correction.hidden_mutations) == (
        2 * one.mutations,
        2 * one.correction.hidden_mutations,
    )
    assert two.correction.theta_sd < one.correction.theta_sd


def test_each_quantity_has_its_own_limit(sample, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "ages", (1, 0.1))
    with pytest.raises(co.ConflictError, match=r"for ages .*above 0.10.*--conflicts split"):
        co.ancestry(sample)
    forced = co.ancestry(sample.with_options(conflicts="split"), 15, **QUICK)
    assert not forced.reliable
    assert "for ages" in forced.notes[0]
    assert co.mle(sample, random_seed=1).reliable
    monkeypatch.setitem(limits.LIMITS, limits.UNCORRECTED, (1, 0.1))
    for uncorrected in (
        lambda data: co.summarise(data, split=True),
        lambda data: co.mean(data, 5, lambda trees: trees.tmrca),
    ):
        with pytest.raises(co.ConflictError, match="not corrected"):
            uncorrected(sample)
    with pytest.raises(co.ConflictError, match="at locus 2"):
        co.likelihood_surface([finite_sites(3)[1], sample], [5], [1])
    with pytest.raises(co.InputError, match="True or False"):
        co.mle(sample, correct="no")


@pytest.mark.parametrize("command", ["mle", "posterior", "ancestry"])
def test_the_commands_correct_unless_told_not_to(cli, sample, tmp_path, command):
    co.write(sample, path := tmp_path / "hot.fasta")
    words = (command, path, "--non-recombining", "--seed", 1, "--standard-error", 0.05)
    assert "uncorrected: " in cli(*words).out
    assert cli(*words, "--uncorrected", "--json").json["correction"] is None


def test_every_real_sample_gets_an_answer(shared):
    paths = [path for path in (shared / "real").iterdir() if path.suffix != ".tsv"]
    assert len(paths) == 11
    for path in paths:
        past = co.ancestry(co.read(path), random_seed=1, standard_error=0.05)
        assert past.reliable, path
        assert past.theta_posterior.mean >= 0.99 * (past.uncorrected or past).theta_posterior.mean


def test_clean_loci_dilute_the_correction_of_a_split_one(sample):
    clean = [finite_sites(seed, n=8)[1] for seed in range(1, 6)] + [co.Sample(["A", "A"])]
    alone, among = (co.mle(data, standard_error=0.1).correction for data in (sample, [sample, *clean]))
    assert alone.hidden_mutations == among.hidden_mutations
    assert 0 < among.age_factor - 1 < (alone.age_factor - 1) / 3


def test_sites_at_fractions_of_a_locus_are_not_taken_to_repeat(sample):
    rows = np.array(list("ACGT"))[sample.haplotypes]
    positions = np.linspace(0.1, 0.9, sample.num_sites)
    fit = co.mle(co.Sample(list(map("".join, rows)), sample.counts, positions=positions, recombining=False))
    assert fit.correction is None
    assert "not corrected" in fit.notes[0]


def test_a_failure_of_the_uncorrected_analysis_does_not_lose_the_result(sample, monkeypatch):
    def fit(data, settings, *rest, whole=estimation._fit, **options):
        if settings.aside:
            raise co.UnreliableError
        return whole(data, settings, *rest, **options)

    monkeypatch.setattr(estimation, "_fit", fit)
    result = co.mle(sample, random_seed=1)
    assert (result.uncorrected, result.reliable, result.correction.hidden_mutations > 0) == (None, True, True)
