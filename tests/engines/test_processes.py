"""The recursion and the sampler under migration, and under models that are written in Python."""

import csv
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coalescent as co
import oracles
from coalescent import _core
from coalescent.engines.processes.law import Law
from oracles import assert_standard_normal, gene_trees
from oracles.processes import beta_genealogies, manual_beta_coalescent, mutated, structured_log_likelihood

ROWS = ["000", "010", "000", "110", "000", "001"]
TWO = {"sizes": [1, 2], "migration": [[0, 1.5], [0.3, 0]]}


def labelled(labels, rows=ROWS, **options):
    return co.Sample(rows, populations=list(labels), **options)


def exact(sample, theta=1.0, **model):
    return co.likelihood(sample, theta, method="exact", **model).log_likelihood


class Islands(co.Process):
    """The structured coalescent, as a user would write it."""

    def __init__(self, demes, sizes, migration):
        self.demes, self.sizes, self.migration = list(demes), np.array(sizes), np.array(migration)

    def moves(self, n):
        for deme in range(len(self.demes)):
            yield from (co.Merge(2, deme), co.Mutate(deme))
            yield from (co.Migrate(deme, other) for other in range(len(self.demes)) if other != deme)

    def total_rate(self, moves):
        n = moves.deme_lineages
        return (n * ((n - 1) / self.sizes + moves.theta + self.migration.sum(axis=1))).sum(axis=1)

    def coefficients(self, moves):
        each, deme, to = np.arange(len(moves)), moves.deme, moves.destination
        n, there = moves.deme_lineages[each, deme], moves.deme_lineages[each, to]
        assert (moves.deme_next_copies[each, deme] == moves.next_copies).all()
        terms = np.select(
            [moves.is_migration, moves.is_mutation],
            [
                self.migration[deme, to] * (moves.deme_copies[each, to] + 1) * n / (there + 1),
                moves.theta * (moves.next_copies + 1),
            ],
            n * (moves.copies - 1) / self.sizes[deme],
        )
        return terms / self.total_rate(moves)


def test_the_shared_exact_values(shared):
    with (shared / "migration" / "EXPECTED.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) == 8
    for row in rows:
        thetas = np.array(row["thetas"].split(","), float)
        rates = np.array([each.split(",") for each in row["migration"].split(";")], float)
        sample = co.read(shared / "migration" / row["file"])
        found = exact(sample, thetas[0], sizes=thetas / thetas[0], migration=rates * thetas[0])
        assert found == pytest.approx(float(row["log_likelihood"]), abs=1e-9)


@settings(max_examples=40)
@given(gene_trees(most_nodes=3, most_copies=2), st.data())
def test_the_recursion_solves_the_linear_system(pooled, data):
    names = list("abc"[: data.draw(st.integers(2, 3))])
    rows = np.repeat(pooled.haplotypes, pooled.counts, axis=0)[:5]
    labels = data.draw(st.lists(st.sampled_from(names), min_size=len(rows), max_size=len(rows)))
    sample, count = labelled(labels, rows, root=pooled.root), len(names)
    sizes = data.draw(st.lists(st.sampled_from([0.1, 1, 3]), min_size=count, max_size=count))
    rates = np.reshape([data.draw(st.sampled_from([0, 0.01, 1, 30])) for _ in range(count**2)], (count, -1))
    rates = (rates + 0.2 * np.eye(count, k=-1)) * (1 - np.eye(count))
    expected = structured_log_likelihood(sample, 1.3, sizes, rates, names)
    assert exact(sample, 1.3, demography=co.Populations(sizes, rates, names)) == pytest.approx(
        expected, abs=1e-10
    )
    assert exact(sample, 1.3, process=Islands(names, sizes, rates)) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("root", ["zeros", "unknown"])
def test_one_deme_and_free_migration_are_one_population(root):
    sample = labelled("aaaabb", root=root)
    pooled = exact(sample, 2)
    assert exact(co.Sample(ROWS, root=root), 1, sizes=[2], migration="x") == pytest.approx(pooled, abs=1e-12)
    # Any 2 of the 6 sequences are as likely to be those from b, and 3 of the 15 pairs are like ours.
    free = exact(sample, 2, sizes=[0.5, 0.5], migration="x 1e7 1e7 x")
    assert free == pytest.approx(pooled + math.log(3 / 15), abs=1e-5)


@given(gene_trees(most_nodes=5, most_copies=3))
def test_the_size_is_known_beforehand(pooled):
    sample = labelled("a" * len(pooled.counts), pooled.haplotypes, counts=pooled.counts, root="zeros")
    (model,) = Law(sample, co.Model(co.Populations([1, 1], np.ones((2, 2))))).models(1)
    configurations, most_bytes = _core.graph_size(model)
    entries, _, used = np.sum(_core.Graph(model, None).profile(), axis=0)
    assert configurations == pytest.approx(entries)
    assert used < most_bytes + 1000


def test_a_fast_one_way_ring_settles():
    sample, ring = labelled("aabc", ROWS[:4]), 1e5 * np.roll(np.eye(3), -1, axis=1)
    expected = structured_log_likelihood(sample, 1, [1, 1, 1], ring, list("abc"))
    assert exact(sample, migration=ring) == pytest.approx(expected, abs=1e-8)


def homing(moves):
    there = moves.deme_copies[np.arange(len(moves)), moves.destination]
    return moves.coefficient * np.where(moves.is_migration, 1 + there / moves.lineages, 1)


@pytest.mark.parametrize("method", ["egt", "sd", homing])
def test_every_proposal_is_unbiased_under_migration(method):
    matrices = ["x 1 0.5 x", "x 0 1.5 x", "x 0.3 0 0 x 1 1 0.5 x", "x 0 1 0 x 2 0 0 x"]
    scores = []
    for seed in range(60):
        rng, root = np.random.default_rng(seed), "unknown" if seed % 3 == 0 else "zeros"
        sample = labelled(rng.choice(["1", "2"], 4), rng.choice(ROWS, 4).tolist(), root=root)
        model = {"migration": matrices[seed % 4]}
        run = co.likelihood(sample, 1.5, method=method, draws=6000, random_seed=seed, **model)
        if run.standard_error > 1e-6:
            scores.append((run.log_likelihood - exact(sample, 1.5, **model)) / run.standard_error)
    assert len(scores) > 50
    assert_standard_normal(scores)


def test_in_one_deme_the_proposal_is_stephens_and_donnellys():
    sample, options = oracles.simulated(12, 3, 1), {"method": "sd", "draws": 128, "random_seed": 1}
    plain = co.likelihood(sample, 3, log_weights=True, **options)
    structured = co.likelihood(sample, 3, migration="x", log_weights=True, **options)
    assert structured.log_weights == pytest.approx(plain.log_weights)


def test_a_race_a_curve_and_threads():
    sample = labelled("aaaabb", root="unknown")
    race = co.compare(sample, 1, draws=30_000, random_seed=1, **TWO)
    assert race.exact == pytest.approx(exact(sample, **TWO))
    assert list(race.results) == ["egt", "sd"]
    assert race["sd"].ess > race["egt"].ess
    alone = co.likelihood(sample, 1, method="sd", draws=30_000, random_seed=1, num_threads=1, **TWO)
    assert alone.log_likelihood == race["sd"].log_likelihood
    thetas = np.linspace(0.5, 3, 40)
    curve = co.likelihood_curve(sample, thetas, method="sd", draws=60_000, random_seed=1, **TWO)
    summed = co.likelihood_curve(sample, thetas, **TWO)
    assert (summed.method, curve.draws) == ("exact", 60_000)
    assert summed.log_likelihood[7] == pytest.approx(exact(sample, thetas[7], **TWO), abs=1e-8)
    assert (abs(curve.log_likelihood - summed.log_likelihood) < 4 * curve.standard_error).all()


def test_means_under_migration_are_the_scores_of_the_likelihood():
    sample, rates = labelled("aaaabb", root="unknown"), np.array(TWO["migration"])

    def scores(batch):
        waits = np.diff(batch.time, prepend=0)
        arrivals = (batch.destination == 0) - batch.size * (batch.deme == 0)
        in_a = 4 + np.cumsum(arrivals, axis=1) - arrivals
        departures = (batch.is_migration & (batch.deme == 0)).sum(axis=1)
        return np.column_stack(
            [3 - (batch.lineages * waits).sum(axis=1), departures / 1.5 - (in_a * waits).sum(axis=1)]
        )

    found = co.mean(sample, 1, scores, draws=60_000, random_seed=1, **TWO)
    step = np.array([[0, 1e-4], [0, 0]])
    by_theta = exact(sample, 1 + 1e-4, **TWO) - exact(sample, 1 - 1e-4, **TWO)
    by_rate = exact(sample, sizes=[1, 2], migration=rates + step) - exact(
        sample, sizes=[1, 2], migration=rates - step
    )
    assert (abs(found.mean - np.array([by_theta, by_rate]) / 2e-4) < 4 * found.standard_error).all()
    assert (found.standard_error < 0.04).all()


def test_each_population_gets_its_own_row(cli, tmp_path):
    three = {"sizes": [0.5, 1, 2], "migration": "x 1 2 0.3 x 1.5 0.7 0.2 x"}
    expected = exact(labelled("bbbbcc"), population_order=list("abc"), **three)
    assert exact(labelled("bbbbcc"), **three) != pytest.approx(expected)
    flags = ["--theta", 1, "--sizes", "0.5,1,2", "--migration", three["migration"], "--json"]
    path = tmp_path / "data"
    path.write_text("ms 6 1 -t 1 -I 3 0 4 2\n1\n\n//\nsegsites: 3\npositions: .1 .2 .3\n" + "\n".join(ROWS))
    result = cli("likelihood", path, *flags).json
    assert result["log_likelihood"] == pytest.approx(expected)
    assert result["demography"]["names"] == ["1", "2", "3"]
    path.write_text("2 1 : 0\n2 1 : 3 0\n1 2 : 0\n1 1 : 2 0\n1 1 : 1 2 0\n")
    assert "--population-order" in cli("likelihood", path, *flags).err
    named = cli("likelihood", path, *flags, "--population-order", "0,1,2")
    assert named.json["log_likelihood"] == pytest.approx(expected)
    path.write_text("1 1 : 0\n1 1 : 3 0\n0 2 : 0\n0 1 : 2 0\n0 1 : 1 2 0\n")
    assert exact(co.read(path), **TWO) == pytest.approx(exact(labelled("aaaabb"), **TWO))


def test_a_population_that_is_chosen_alone_keeps_its_row():
    alone = labelled("aaaabb", population="b")
    assert exact(alone, **TWO) == exact(alone, population_order=["a", "b"], **TWO)
    assert exact(alone, **TWO) != exact(alone, population_order=["b", "a"], **TWO)


def test_loci_agree_on_the_populations():
    first, second = labelled("aaaabb"), labelled("bbaaaa", ROWS[4:] + ROWS[:4])
    assert exact([first, second], **TWO) == pytest.approx(2 * exact(first, **TWO))
    assert "population a: size 1, immigrants (4Nm) 1.5 from b" in str(co.likelihood(first, 1, **TWO))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"sizes": [1, 2]}, "need their matrix"),
        ({"migration": "x 1 1"}, "square matrix"),
        ({"migration": "x 1 y x"}, "square matrix"),
        ({"migration": [[0, 1], [1]]}, "equally long"),
        ({"migration": "x -1 1 x"}, "negative"),
        ({"migration": "x"}, "2 populations"),
        ({"migration": "x 0 0 x"}, "never meet"),
        ({"migration": "x 1 1 1 x 0 0 0 x", "population_order": list("acd")}, "but the data have b"),
        ({"migration": "x 1e6 1e6 x", "method": "sd"}, "mix so freely"),
        ({"growth": 1, **TWO}, "only one of"),
        ({"method": "huw", **TWO}, "cannot handle several populations"),
        ({"method": "singleton:sd", **TWO}, "cannot handle several populations"),
        ({"method": "mean-field", **TWO}, "cannot handle several populations"),
        ({"process": Islands}, "instance"),
        ({"process": Islands("ab", **TWO), "growth": 1}, "whole model"),
        ({"process": Islands("ab", [1, 1], np.zeros((2, 2)))}, "impossible"),
        ({"process": Islands("ab", [1, 1], [[0, -0.1], [1, 0]])}, "coefficient -.* migration to deme 1"),
    ],
)
def test_a_bad_model_is_refused(keywords, message):
    with pytest.raises(co.InputError, match=message):
        co.likelihood(labelled("aaaabb"), 1, **keywords)


def test_data_that_the_model_cannot_take():
    with pytest.raises(co.InputError, match="no population labels"):
        co.likelihood(co.Sample(ROWS), 1, **TWO)
    with pytest.raises(co.InputError, match="no method can"):
        co.likelihood(co.AlleleCounts([3, 2]), 1, **TWO)
    large = co.simulate("200 -t 20 -I 2 100 100 1", 1, random_seed=1)[0].with_options(root="unknown")
    with pytest.raises(co.TooLargeError, match="--method sd"):
        exact(large, **TWO)


def shape(rows):
    """A name for the gene tree that ignores the order of the sites, and its number of symmetries."""
    tree = co.Sample(rows).gene_tree

    def of(node):
        children = [of(child) for child in np.flatnonzero(tree.parents == node)]
        swaps = math.prod(map(math.factorial, Counter(children).values()))
        return (int(tree.counts[node]), *sorted(children)), swaps * math.prod(each for _, each in children)

    return of(0)


def test_the_manuals_beta_coalescent_gives_msprimes_frequencies():
    repeats, theta, rng = 20_000, 0.7, np.random.default_rng(1)
    trees, generations = beta_genealogies(5, 1.3, repeats, 1)
    seen = Counter(
        tuple(sorted(map(tuple, mutated(tree, theta / generations, rng).tolist()))) for tree in trees
    )
    counts, examples = Counter(), {}
    for rows, count in seen.items():
        if len(rows[0]) <= 4:
            counts[name := shape(rows)] += count
            examples[name] = co.Sample(rows)

    def chi_squared(alpha):
        process = manual_beta_coalescent()(alpha)
        chances = np.array(
            [math.exp(exact(examples[name], theta, process=process)) / name[1] for name in counts]
        )
        observed, expected = np.array(list(counts.values())), repeats * chances
        return ((observed - expected) ** 2 / expected).sum()

    limit = len(counts) + 4 * math.sqrt(2 * len(counts))
    assert chi_squared(1.3) < limit < chi_squared(1.45)


@pytest.mark.parametrize("root", ["zeros", "unknown"])
def test_a_process_in_python_gets_every_tool(root):
    sample, beta = oracles.from_branches(4, [(1, 3), (2, 1)], root=root), manual_beta_coalescent()
    assert exact(sample, 2, process=beta(2 - 1e-9)) == pytest.approx(exact(sample, 2), abs=1e-6)
    race = co.compare(sample, 2, process=beta(1.4), draws=20_000, random_seed=1)
    assert all(abs(run.log_likelihood - race.exact) < 4 * run.standard_error for run in race)
    recursion = co.Recursion(sample, process=beta(1.4))
    assert recursion.log_likelihood(2) == pytest.approx(race.exact)
    assert sum(level.entries + level.hits for level in recursion.profile[:-1]) == len(
        list(recursion.moves(2))
    )
    genealogies = list(recursion.genealogies(2))
    chances = np.exp([each.log_probability - race.exact for each in genealogies])
    assert (len(genealogies), chances.sum()) == (recursion.num_genealogies, pytest.approx(1))
    events = co.mean(
        sample, 2, lambda b: (b.size > 0).sum(axis=1), process=beta(1.4), draws=20_000, random_seed=1
    )
    assert abs(events.mean - chances @ [len(each.moves) for each in genealogies]) < 4 * events.standard_error


class Triples(co.Process):
    """Lineages merge only in threes, so some configurations are dead ends."""

    def __init__(self, *extra):
        self.extra = extra

    def moves(self, n):
        return [co.Merge(3), co.Mutate(), *self.extra]

    def coefficients(self, moves):
        return 0.25

    def total_rate(self, moves):
        return 1


def test_dead_ends_have_no_weight():
    sample = oracles.from_branches(5, [(1, 1), (1, 1)])
    race = co.compare(sample, 1, process=Triples(co.Merge(4)), draws=20_000, log_weights=True, random_seed=1)
    assert np.isinf(race["sd"].log_weights).any()
    assert all(abs(run.log_likelihood - race.exact) < 4 * run.standard_error for run in race)
    recursion = co.Recursion(sample, process=Triples(co.Merge(4)))
    assert len(list(recursion.genealogies(1))) == recursion.num_genealogies
    with pytest.raises(co.UnreliableError, match="impossible"):
        co.likelihood(oracles.from_branches(3, [(1, 1)]), 1, process=Triples(), method="sd", draws=100)


@pytest.mark.parametrize("move", [co.Merge(1), co.Merge(3), co.Mutate(1), co.Migrate(0, 0), "merge"])
def test_a_bad_move_is_refused(move):
    with pytest.raises(co.InputError, match=r"move|merger"):
        co.likelihood(co.Sample(ROWS), 1, process=Triples(move))
