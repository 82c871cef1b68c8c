import json
import math
from itertools import combinations, permutations

import msprime
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import coalescent as co
from coalescent import _core
from coalescent.gene_trees import conflicts, parsimony


def square(left, right, private=0):
    """Four haplotypes, with sites for one tree, then for another, then private to the first haplotype."""
    return np.array([[0, 0, 1, 1]] * left + [[0, 1, 0, 1]] * right + [[1, 0, 0, 0]] * private).T


def sample_of(matrix, **options):
    return co.Sample(matrix, [2] * len(matrix), root="unknown", **options)


def test_clean_data_are_left_alone():
    for choice in conflicts.CHOICES:
        done = co.datasets.load("griffiths-tavare-1994", conflicts=choice).treatment
        assert (done.action, done.mutations, done.homoplasy, done.notes) == ("none", 18, 0, ())
        assert (done.reliable, done.warned) == (True, False)


@pytest.mark.parametrize(("private", "warned"), [(16, False), (15, True), (0, True)])
def test_one_repeat_is_split_and_warned_of_above_five_percent(private, warned):
    done = sample_of(square(2, 1, private)).treatment
    assert (done.action, done.changes_per_site, done.reliable) == ("split", ((3, 2),), True)
    assert (done.minimum_changes, done.parsimony_length) == (3 + private, 4 + private)
    assert (done.homoplasy, done.mutations) == (1 / (4 + private), 4 + private)
    assert done.warned == any("misses some mutations" in note for note in done.notes) == warned
    assert "little power" in done.notes[-1]
    assert json.loads(json.dumps(done.to_dict())) == done.to_dict()


def test_three_alleles_are_two_mutations_without_homoplasy():
    done = co.Sample(["A", "A", "C", "G"]).treatment
    assert (done.action, done.mutations, done.homoplasy, done.recombination_p) == ("split", 2, 0, None)


def test_a_split_of_saturated_sites_is_unreliable():
    sample = co.Sample(np.random.default_rng(1).integers(2, size=(20, 30)), root="unknown")
    assert not sample.treatment.reliable
    assert "above 0.60" in sample.treatment.notes[1]
    assert sample.with_options(mask=range(3, 31), recombining=False).treatment.reliable


def test_much_homoplasy_without_a_sign_of_hot_spots_is_taken_for_recombination():
    assert sample_of(square(3, 3, 1)).treatment.homoplasy == 0.3
    matrix = square(4, 4)[:, [0, 4, 1, 5, 2, 6, 3, 7]]
    for length in (None, 8, 801):
        with pytest.raises(co.ConflictError, match=r"(?s)h = 0.33.*recombination.*--non-recombining"):
            _ = sample_of(matrix, length=length).gene_tree
    assert sample_of(matrix, length=800).treatment.reliable
    assert sample_of(matrix, recombining=False).treatment.reliable
    rows = [
        "".join("AC"[cell] for cell in row) + base
        for row, base in zip(np.tile(matrix, 2), "AACG", strict=True)
    ]
    assert co.Sample(rows * 2, length=10**5, conflicts="split").treatment.reliable


def test_the_recombination_guard_and_its_overrides():
    sample = sample_of(square(15, 8))
    with pytest.raises(co.ConflictError, match=r"(?s)recombination.*mle.*--non-recombining"):
        _ = sample.treatment
    declared = sample.with_options(recombining=False).treatment
    assert (declared.reliable, declared.recombination_p, declared.overrides) == (
        True,
        None,
        ("recombining=False",),
    )
    assert not sample.with_options(conflicts="split").treatment.reliable
    dropped = sample.with_options(conflicts="drop").treatment
    assert (dropped.mutations, dropped.dropped_sites, dropped.reliable) == (15, tuple(range(16, 24)), False)


def test_a_site_on_one_repeated_haplotype_is_informative():
    treatments = [co.Sample(square(2, 1, 3), [first, 1, 1, 1], root="unknown").treatment for first in (1, 2)]
    assert [done.informative_sites for done in treatments] == [3, 6]


def test_the_guard_orders_sites_by_position():
    order = np.random.default_rng(1).permutation(23)
    with pytest.raises(co.ConflictError, match="recombination"):
        _ = sample_of(square(15, 8)[:, order], positions=order).treatment


@pytest.mark.parametrize(
    ("rows", "root", "message"),
    [
        (["AAA", "AAC", "ACA", "ACC"], None, "sites 2 and 3 show all four gametes, which"),
        (["01", "10", "11"], None, "sites 1 and 2 show all four gametes, counting the root's"),
        (["AA", "AC", "AG"], None, "site 2 has 3 alleles, which"),
        (["AA", "AC", "AG"], "1", "site 2 has 3 alleles, counting the root's"),
    ],
)
def test_error_names_a_conflict(rows, root, message):
    with pytest.raises(co.ConflictError, match=message):
        _ = co.Sample(rows, root=root, conflicts="error").gene_tree


def test_what_happened_on_the_way_to_the_outgroup_is_left_out():
    done = co.Sample(["GTTTT", "AAAAA", "AAAAA", "CAAAA"], root="1").treatment
    assert (done.variable_sites, done.parsimony_length, done.mutations) == (1, 2, 1)


@pytest.mark.parametrize("limit", ["MAX_HAPLOTYPES", "MAX_INFORMATIVE_SITES"])
def test_past_the_limits_of_the_search_only_dropping_is_left(monkeypatch, limit):
    monkeypatch.setattr(conflicts, limit, 2)
    with pytest.raises(co.ConflictError, match=r"search takes up to.*--conflicts drop"):
        _ = sample_of(square(2, 1), conflicts="split").treatment
    done = sample_of(square(2, 1), conflicts="drop").treatment
    assert (done.mutations, done.homoplasy, done.reliable) == (2, None, False)


def test_the_limit_on_mutations(monkeypatch):
    monkeypatch.setattr(parsimony, "MAX_MUTATIONS", 3)
    with pytest.raises(co.ConflictError, match="4 mutations; the limit is 3"):
        _ = sample_of(square(2, 1)).treatment


@given(st.lists(st.text("AAACCCG", min_size=7, max_size=7), min_size=4, max_size=8))
def test_dropping_against_the_definition(rows):
    columns = dict(enumerate(zip(*rows, strict=True), 1))
    kept = [at for at, column in columns.items() if len(set(column)) == 2]

    def clashes(at):
        return sum(len(set(zip(columns[at], columns[other], strict=True))) == 4 for other in kept)

    while any(map(clashes, kept)):
        kept.remove(max(kept, key=clashes))
    assert sorted(co.Sample(rows, conflicts="drop").gene_tree.positions) == kept


@pytest.mark.parametrize("seed", range(4))
def test_phi_against_every_order_of_the_sites(seed):
    rng = np.random.default_rng(seed)
    matrix = np.array(
        [rng.permutation([0, 0, 0, 1, 1, 1, *rng.integers(4, size=4)]) for _ in range(6)], np.uint8
    )
    scores = np.zeros((6, 6))
    for a, b in combinations(range(6), 2):
        graph = np.zeros((8, 8))
        graph[matrix[a], 4 + matrix[b]] = 1
        scores[a, b] = scores[b, a] = graph.sum() - 8 + connected_components(graph, directed=False)[0]
    sums = np.array([scores[order[:-1], order[1:]].sum() for order in permutations(range(6))])
    exact = np.mean(sums <= sums[0])
    found = _core.phi_p_value(matrix.T, 99_999, 1, 1)
    assert abs(found - exact) <= 4 * math.sqrt(exact * (1 - exact) / 1e5)


def simulate(seed, recombination):
    ancestry = msprime.sim_ancestry(
        100,
        ploidy=1,
        population_size=0.5,
        sequence_length=600,
        recombination_rate=recombination / 600,
        random_seed=seed,
    )
    mutated = msprime.sim_mutations(ancestry, rate=30 / 600, model=msprime.HKY(20), random_seed=seed)
    rows = ["".join(row) for row in np.array([site.states() for site in mutated.variants()]).T]
    return co.Sample(rows, conflicts="split"), mutated.num_mutations


@pytest.mark.parametrize("seed", range(1, 4))
def test_simulated_repeats_are_recovered_and_recombination_is_caught(seed):
    sample, truth = simulate(seed, recombination=0)
    done = sample.treatment
    assert done.minimum_changes < done.mutations <= truth
    assert done.mutations > 0.9 * truth
    assert done.reliable
    assert simulate(seed, recombination=30)[0].treatment.recombination_p <= 0.01


def test_threads_do_not_change_the_result():
    matrix = np.random.default_rng(1).integers(3, size=(70, 40), dtype=np.uint8)

    def results(threads):
        ranks, changes = _core.parsimony_search(matrix, 0, 10, 1, threads)
        return ranks, changes.tolist(), _core.phi_p_value(matrix, 999, 1, threads)

    assert results(1) == results(2) == results(7)


@pytest.mark.parametrize(
    ("name", "homoplasy", "split", "drop", "reliable"),
    [("woodmouse", 0.16, 19.1, 12.6, True), ("dolphin_dloop", 0.48, 15.2, 4.3, True)],
)
def test_real_samples_against_an_independent_search(shared, name, homoplasy, split, drop, reliable):
    sample = co.read(shared / "real" / f"{name}.fasta", conflicts="split")
    done, harmonic = sample.treatment, sum(1 / i for i in range(1, sample.n))
    assert (round(done.homoplasy, 2), done.reliable) == (homoplasy, reliable)
    assert done.recombination_p > 0.4
    assert round(done.mutations / harmonic, 1) == split
    assert round(sample.with_options(conflicts="drop").treatment.mutations / harmonic, 1) == drop


def test_the_real_sample_closest_to_a_false_refusal(shared):
    lines = (shared / "real" / "human_mt_array.vcf").read_text().splitlines()
    records = [line.split("\t") for line in lines if not line.startswith("#")]
    columns = [[[each[3], *each[4].split(",")][int(call[0])] for call in each[9:]] for each in records]
    done = co.Sample(["".join(row) for row in zip(*columns, strict=True)]).treatment
    assert round(done.homoplasy, 2) == 0.19
    # The reference value is itself from 9,999 shuffles.
    assert abs(done.recombination_p - 0.014) < 3 * math.sqrt(2 * 0.014 / 9_999)
