"""Step rules, exact subgraphs, rules in Python, mean functions and tracking."""

import math
from functools import cache, partial
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coalescent as co
import oracles
from oracles import assert_standard_normal, gene_trees, simulated

STEP_RULES = ["egt", "sd", "huw", "singleton", "singleton:egt", "lineages=3:sd"]


def sd(moves):
    return moves.copies


@pytest.fixture(scope="module")
def ward():
    return co.datasets.load("griffiths-tavare-1994")


@pytest.mark.parametrize(
    "method", [*STEP_RULES, lambda moves: moves.copies + moves.is_mutation / moves.lineages]
)
@pytest.mark.parametrize("root", ["zeros", "unknown"])
def test_every_rule_is_unbiased(method, root):
    found = []
    for seed in range(1, 101):
        sample, theta = simulated(8 + seed % 5, 1.5, seed, root=root), 0.5 + seed % 4
        run = co.likelihood(sample, theta, method=method, draws=8000, random_seed=seed)
        error = run.log_likelihood - co.likelihood(sample, theta, method="exact").log_likelihood
        if run.standard_error > 1e-6:
            found.append(error / run.standard_error)
        else:
            assert abs(error) < 1e-8
    assert len(found) > 40
    assert_standard_normal(found)


@pytest.mark.parametrize("method", ["egt", "sd", "singleton", sd])
def test_infinite_alleles_match_ewens(method):
    alleles, thetas = co.AlleleCounts([9, 4, 4, 2, 1, 1]), [1, 2.5, 6]
    curve = co.likelihood_curve(alleles, thetas, method=method, draws=100_000, random_seed=1)
    error = curve.log_likelihood - co.likelihood_curve(alleles, thetas).log_likelihood
    assert (abs(error) < 4 * curve.standard_error + 1e-8).all()


def carrier_chance(n, d, theta):
    """That the latest event involved one of a site's d carriers, were there no other site."""
    if d == 1:
        return 1 / (n - 1 + theta) / sum((k - 1) / ((n - 1) * (k - 1 + theta)) for k in range(2, n + 1))
    w = {
        k: math.comb(n - d - 1, k - 2) / math.comb(n - 1, k - 1) / (k - 1 + theta)
        for k in range(2, n - d + 2)
    }
    return sum(w[k] * (d - 1) / (n - k) for k in w) / sum(w.values())


def huw(configuration, tree, theta):
    """Hobolth, Uyenoyama and Wiuf's weights, straight from their sums, for a tree rooted at node 0."""
    counts = dict(configuration.counts)
    n, paths = sum(counts.values()), [set()]
    for node, parent in enumerate(tree.parents[1:], 1):
        paths.append(paths[parent] | {node})

    p = partial(carrier_chance, n, theta=theta)
    sites = {
        site: sum(c for node, c in counts.items() if site in paths[node])
        for node in counts
        for site in paths[node]
    }
    terms = {
        node: [p(d) / d if m in paths[node] else (1 - p(d)) / (n - d) for m, d in sites.items()]
        for node in counts
    }
    return {node: counts[node] * (sum(terms[node]) if sites else 1) for node in counts}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_each_rule_reads_like_its_equation(seed):
    sample, theta = simulated(9, 2, seed), 1.7
    recursion = co.Recursion(sample)
    graph, genealogy = recursion.graph(theta), next(recursion.genealogies(theta))
    weights = {
        "egt": lambda move: move.coefficient,
        "sd": lambda move: dict(move.source.counts)[move.label],
        "huw": lambda move: huw(move.source, sample.gene_tree, theta)[move.label],
    }
    for method, weight in weights.items():
        expected = sum(
            math.log(weight(move) / sum(map(weight, graph[move.source]))) for move in genealogy.moves
        )
        assert co.score(sample, genealogy, theta, method=method) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", [*STEP_RULES, lambda moves: 1])
def test_the_chances_of_all_genealogies_sum_to_one(method):
    sample = oracles.from_branches(2, [(1, 2), (2, 1)])
    chances = [
        math.exp(co.score(sample, each, 2, method=method)) for each in co.Recursion(sample).genealogies(2)
    ]
    assert sum(chances) == pytest.approx(1)


def test_an_impossible_genealogy_is_refused():
    genealogy = next(co.Recursion(oracles.from_branches(1, [(1, 3)])).genealogies(1))
    with pytest.raises(co.InputError, match="not possible"):
        co.score(oracles.from_branches(3, [(1, 1)]), genealogy, 1, method="sd")


@settings(max_examples=60)
@given(
    gene_trees(most_nodes=7, most_copies=4)
    | st.lists(st.integers(1, 6), min_size=2, max_size=5).map(co.AlleleCounts)
)
def test_a_proposal_that_is_exact_everywhere_has_no_variance(data):
    data = data.with_options(root="zeros") if isinstance(data, co.Sample) else data
    run = co.likelihood(data, 2.2, method=co.ExactSteps("egt", copies=None), draws=200, random_seed=1)
    assert run.standard_error < 1e-7
    assert run.log_likelihood == pytest.approx(co.Recursion(data).log_likelihood(2.2), abs=1e-9)


@pytest.mark.parametrize(
    ("method", "last"), [({"copies": None, "lineages": 5}, 6), ({"copies": None, "max_memory": 1e-9}, 2)]
)
def test_the_delegate_is_asked_only_outside_the_subgraph(method, last):
    seen = set()
    steps = co.ExactSteps(lambda moves: seen.update(moves.lineages) or 1, **method)
    co.likelihood(oracles.from_branches(6, [(1, 4), (2, 3)]), 2, method=steps, draws=1, random_seed=1)
    assert seen == set(range(last, 14))


def test_the_order_of_the_proposals_on_the_griffiths_tavare_data(ward):
    race = co.compare(ward, 4.8, draws=2_000_000, random_seed=1)
    assert list(race.results) == ["egt", "sd", "huw", "singleton", "mean-field"]
    assert [run.ess for run in race] == sorted(run.ess for run in race)
    assert race.exact == pytest.approx(oracles.GRIFFITHS_TAVARE[4.8])
    assert all(abs(run.log_likelihood - race.exact) < 4 * run.standard_error for run in race if run.reliable)
    assert race["mean-field"].reliable


def test_a_hopeless_rule_is_marked_or_fails():
    sample = simulated(60, 40, 1)
    race = co.compare(sample, 40, methods=["egt", "mean-field"], draws=20_000, exact=-1.5, random_seed=1)
    assert [line.endswith("UNRELIABLE") for line in str(race).splitlines()[1:3]] == [True, False]
    assert race.exact == -1.5
    with pytest.raises(co.UnreliableError):
        co.likelihood(sample, 40, method="egt", random_seed=1)


@pytest.mark.parametrize("method", ["egt", "huw"])
def test_one_set_of_draws_serves_a_curve_and_the_mle(method):
    sample = simulated(15, 3, 4, root="unknown")
    options, thetas = {"method": method, "draws": 200_000, "random_seed": 1}, np.arange(1, 10, 0.1)
    curve, fit = co.likelihood_curve(sample, thetas, **options), co.mle(sample, **options)
    assert (
        abs(curve.log_likelihood - co.likelihood_curve(sample, thetas).log_likelihood)
        < 4 * curve.standard_error
    ).all()
    assert np.abs(np.diff(curve.log_likelihood, 4)).max() < 0.01
    assert abs(fit.theta - co.mle(sample, method="exact").theta) < 4 * fit.theta_error + 0.002


@pytest.mark.parametrize("method", ["singleton", sd])
def test_any_number_of_threads_gives_the_same_bits(ward, method):
    run = partial(
        co.likelihood, ward.with_options(root="unknown"), 4.8, method=method, draws=40_000, random_seed=1
    )
    assert len({run(num_threads=threads).log_likelihood for threads in (1, 2, 7)}) == 1


def test_a_rule_in_python_sees_what_the_built_in_ones_do():
    sample = simulated(8, 2, 1)
    genealogy = next(co.Recursion(sample).genealogies(3))

    def egt(moves):
        assert (moves.particle == 0).all()
        assert ((moves.carriers == 1) == moves.is_mutation).all()
        return np.where(
            moves.is_mutation, moves.theta * (moves.next_copies + 1) / moves.lineages, moves.copies - 1
        )

    for name, rule in [("sd", sd), ("egt", egt), ("egt", lambda moves: 1e307 * moves.coefficient)]:
        assert co.score(sample, genealogy, 3, method=rule) == pytest.approx(
            co.score(sample, genealogy, 3, method=name)
        )


@pytest.mark.parametrize("weight", [0, -1, math.nan, math.inf])
def test_a_bad_weight_names_its_move(weight):
    with pytest.raises(co.InputError, match=r"mutation at label 4 \(count 1, 5 lineages"):
        co.likelihood(
            co.datasets.load("wakeley-2009"), 1, method=lambda moves: np.where(moves.is_mutation, weight, 1)
        )


def test_a_rules_own_exception_and_a_wrong_shape(ward):
    with pytest.raises(ZeroDivisionError):
        co.likelihood(ward, 1, method=lambda moves: 1 / 0)
    with pytest.raises(co.InputError, match="a number for each"):
        co.likelihood(ward, 1, method=lambda moves: [1, 2])


@pytest.mark.parametrize("method", ["mean-field", "egt", "sd", "huw", "singleton", sd])
def test_mean_functions_under_every_proposal(method):
    sample, theta = oracles.from_branches(3, [(2, 2), (1, 1)], root="unknown"), 2.0

    def function(batch):
        waits = np.diff(batch.time, prepend=0)
        return np.column_stack([(batch.lineages * waits).sum(axis=1), batch.root[:, None] == np.arange(4)])

    found = co.mean(sample, theta, function, method=method, draws=100_000, random_seed=1)
    # The score of θ is S/θ less the total branch length.
    slope = (
        oracles.log_likelihood(sample, theta + 1e-5) - oracles.log_likelihood(sample, theta - 1e-5)
    ) / 2e-5
    roots = oracles.root_probabilities(sample, theta)
    assert (abs(found.mean - [3 / theta - slope, *roots / roots.sum()]) < 4 * found.standard_error).all()


def test_a_mean_has_an_honest_error(ward):
    means = [co.mean(ward, 4.8, lambda batch: batch.tmrca, random_seed=seed) for seed in range(200)]
    centre = np.mean([each.mean for each in means])
    assert centre == pytest.approx(0.557, abs=0.004)
    assert_standard_normal([(each.mean - centre) / each.standard_error for each in means])


def test_tracking_reports_as_it_goes_and_changes_nothing(ward, monkeypatch):
    monkeypatch.setattr("coalescent.engines.importance.runs.CALLBACK_SECONDS", 0.002)
    seen, options = [], {"method": "mean-field", "standard_error": 0.002, "random_seed": 1}
    run = co.likelihood(ward, 4.8, callback=seen.append, **options)
    assert run.log_likelihood == co.likelihood(ward, 4.8, **options).log_likelihood
    for points in (seen, run.trace):
        assert len(points) > 20
        assert np.all(np.diff([point.draws for point in points]) > 0)
        assert (points[-1].draws, points[-1].log_likelihood, points[-1].ess) == (
            run.draws,
            run.log_likelihood,
            run.ess,
        )


def test_the_commands(cli):
    race = cli(
        "compare", "wakeley-2009", "--theta", 2, "--methods", "sd,lineages=9", "--seconds", 0.02, "--json"
    ).json
    assert race["exact"] == pytest.approx(oracles.TABLE_1["zeros"])
    assert race["results"]["lineages=9"]["log_likelihood"] == pytest.approx(race["exact"])
    assert race["results"]["sd"]["ess_per_second"] > 0
    grid = [
        "benchmark",
        "--thetas",
        "1,2",
        "--sizes",
        10,
        "--data-sets",
        2,
        "--methods",
        "huw",
        "--draws",
        500,
        "--seconds",
        0.005,
    ]
    heats = cli(*grid, "--json").json["heats"]
    assert len(heats) == 2 * 2 * 2 * 2
    assert {heat["relative"] for heat in heats if heat["method"] == "sd"} == {1}
    assert cli(*grid).out.count("ESS over SD's") == 2
    for methods in ("sd,sd", "exact", "guess", "singleton:guess"):
        assert cli("compare", "wakeley-2009", "--theta", 2, "--methods", methods).status == 2


def huw_in_python(moves):
    n, d = moves.lineages.astype(int)[:, None], moves.site_carriers
    p = latest_involves_a_carrier(n.max(), moves.theta)[n, d]
    terms = np.where(moves.carries, p / np.maximum(d, 1), (1 - p) / (n - d))
    return moves.copies * np.maximum(terms.sum(axis=1, where=d > 0), 1e-12)


@cache
def latest_involves_a_carrier(most, theta):
    table = np.zeros((most + 1, most + 1))
    for n in range(2, most + 1):
        table[n, 1:n] = [carrier_chance(n, d, theta) for d in range(1, n)]
    return table


@pytest.mark.parametrize("root", ["zeros", "unknown"])
def test_huw_can_be_written_in_python(root):
    sample = simulated(10, 3, 2, root=root)
    for genealogy in islice(co.Recursion(sample).genealogies(2.5), 0, 2000, 100):
        own, built_in = (co.score(sample, genealogy, 2.5, method=each) for each in (huw_in_python, "huw"))
        assert own == pytest.approx(built_in, abs=1e-5)


def test_a_sites_column_is_that_of_the_gene_tree():
    sample, seen = oracles.from_branches(1, [(1, 2), (1, 4)], root="unknown"), set()

    def rule(moves):
        seen.update(map(tuple, moves.site_carriers[moves.lineages == 7].tolist()))
        return 1

    co.likelihood(sample, 1, method=rule, draws=10, random_seed=1)
    # Node 0 is the haplotype with 4 copies, so the first mutation parts 4 from 3, and the second 2 from 5.
    assert seen == {(3, 2), (4, 2), (4, 5)}
    with pytest.raises(co.InputError, match="no sites"):
        co.likelihood(sample.alleles(), 1, method=rule)


@pytest.mark.parametrize("method", ["auto", "sd"])
def test_the_raw_weights_give_the_estimate(method):
    sample, options = simulated(10, 2, 1, root="unknown"), {"draws": 5000, "random_seed": 1}
    run = co.likelihood(sample, 2, method=method, log_weights=True, **options)
    weights = np.exp(run.log_weights)
    assert (weights.size, math.log(weights.mean())) == (5000, pytest.approx(run.log_likelihood))
    assert weights.sum() ** 2 / (weights @ weights) == pytest.approx(run.ess)
    plain = co.likelihood(sample, 2, method=run.method, **options)
    assert (plain.log_likelihood, plain.to_dict().keys()) == (run.log_likelihood, run.to_dict().keys())
    with pytest.raises(co.InputError, match="log_weights=True"):
        _ = plain.log_weights


OWN_CODE = """
import coalescent as co

def by_copies(moves):
    return moves.copies

class Kingman(co.Process):
    def moves(self, n):
        return [co.Merge(), co.Mutate()]

    def total_rate(self, moves):
        return moves.lineages * (moves.lineages - 1 + moves.theta)

    def coefficients(self, moves):
        mutation = moves.is_mutation * moves.theta * (moves.next_copies + 1)
        return (moves.lineages * (moves.copies - 1) + mutation) / self.total_rate(moves)

kingman = Kingman()
"""


def test_the_commands_take_the_users_own_code(cli, tmp_path, monkeypatch):
    (tmp_path / "own_code.py").write_text(OWN_CODE)
    monkeypatch.chdir(tmp_path)
    common = ["wakeley-2009", "--theta", 2, "--json"]
    methods = "sd,own_code:by_copies,lineages=3:own_code:by_copies"
    race = cli("compare", *common, "--methods", methods, "--draws", 100, "--seed", 1).json["results"]
    assert list(race) == ["sd", "by_copies", "lineages=3:by_copies"]
    assert race["by_copies"]["log_likelihood"] == pytest.approx(race["sd"]["log_likelihood"])
    assert (
        cli("mle", "wakeley-2009", "--method", "own_code.py:by_copies", "--json").json["method"]
        == "by_copies"
    )
    for command in ("likelihood", "count"):
        found = cli(command, *common, "--process", "own_code:kingman").json
        assert found["log_likelihood"] == pytest.approx(oracles.TABLE_1["zeros"])
    for name in ("own_code:absent", "absent:rule", "own_code:co", "own_code:", "a/b.py:rule"):
        assert cli("likelihood", *common, "--method", name).status == 2
    with pytest.raises(co.InputError, match="the methods are"):
        co.likelihood(co.datasets.load("wakeley-2009"), 2, method="own_code:by_copies")
