import csv
import math

import msprime
import numpy as np
import pytest
import tskit
from scipy import integrate, stats

import coalescent as co
import oracles

GT = co.datasets.load("griffiths-tavare-1994")


def close(distribution, value, ess, other_error=0.0):
    return abs(distribution.mean - value) < 4 * math.hypot(distribution.sd / math.sqrt(ess), other_error)


def test_tmrca_of_griffiths_and_tavare():
    past = co.ancestry(GT, 4.8, standard_error=0.002, random_seed=1)
    assert close(past.tmrca, 0.557, past.ess, 0.001)


def test_reference_tmrcas(shared):
    with (shared / "trees/EXPECTED.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if "s934" not in row["file"]]
    for row in rows:
        sample = co.read(shared / "trees" / row["file"], root=row["root"])
        past = co.ancestry(
            sample, float(row["theta"]), growth=float(row["growth"]), standard_error=0.02, random_seed=1
        )
        # The reference has its own Monte Carlo error, which its likelihood's bounds, and is rounded.
        rounding = 0.25 * 10.0 ** -len(row["mean_tmrca"].ljust(5, "0").split(".")[1])
        other = math.hypot(past.tmrca.sd * max(float(row["standard_error"]), 0.005), rounding)
        assert close(past.tmrca, float(row["mean_tmrca"]), past.ess, other), row


@pytest.mark.parametrize("method", ["mean-field", "sd"])
def test_two_sequences_give_a_gamma(method):
    past = co.ancestry(co.Sample([[1, 1, 0], [0, 0, 1]]), 1.5, method=method, draws=200_000, random_seed=2)
    exact = stats.gamma(4, scale=1 / (2 + 2 * 1.5))
    assert close(past.tmrca, exact.mean(), past.ess)
    assert exact.cdf(past.tmrca.interval) == pytest.approx(
        [0.025, 0.975], abs=4 * math.sqrt(0.025 / past.ess)
    )
    assert all(close(age, exact.mean() / 2, past.ess) for age in past.mutation_ages)


def rejected_ages(theta, growth, rng, size=1_500_000):
    """Three sequences, of which two carry one mutation, and one of those a second.

    Given the times, the chance of these data is a product of Poisson terms, with which a tree is kept.
    """
    waits = np.cumsum(rng.exponential([1 / 6, 1 / 2], (size, 2)), axis=1)
    first, second = (np.log1p(growth * waits) / growth if growth else waits).T
    chance = first * (second - first) * np.exp(-theta * (first + 2 * second))
    kept = rng.random(size) < chance / chance.max()
    first, second = first[kept], second[kept]
    return {
        "tmrca": second,
        "inner": rng.uniform(first, second),
        "outer": rng.uniform(0, first),
        "pair": first,
    }


@pytest.mark.parametrize("growth", [0, 4])
def test_ages_against_rejection(growth):
    sample = co.Sample([[0, 1], [1, 1], [0, 0]], names=["a", "b", "c"])
    past = co.ancestry(sample, 2, growth=growth, groups={"ab": ["a", "b"]}, draws=400_000, random_seed=3)
    kept = rejected_ages(2, growth, np.random.default_rng(3))
    outer, inner = past.mutation_ages
    assert (outer.position, inner.position) == (1, 2)
    for ours, name in [
        (past.tmrca, "tmrca"),
        (outer, "outer"),
        (inner, "inner"),
        (past.groups["ab"], "pair"),
        (past.lineages_through_time[1], "pair"),
    ]:
        ages = kept[name]
        assert close(ours, ages.mean(), past.ess, stats.sem(ages)), name
        shares = [(ages < end).mean() for end in ours.interval]
        assert shares == pytest.approx(
            [0.025, 0.975], abs=4 * math.sqrt(0.025 / past.ess + 0.025 / ages.size)
        )


def test_root_probabilities_are_the_exact_ones():
    sample = co.datasets.load("wakeley-2009", root="unknown")
    past = co.ancestry(sample, 2, draws=300_000, random_seed=4)
    exact = oracles.root_probabilities(sample, 2)
    for root in past.roots:
        p = exact[root.node] / exact.sum()
        assert abs(root.probability - p) < 4 * math.sqrt(p * (1 - p) / past.ess) + 1e-9
    assert len(past.roots) == len(exact)
    ones = sum(state["probabilities"].get("1", 0) for state in past.ancestral_states)
    assert ones == pytest.approx(sum(root.probability * root.sequence.count("1") for root in past.roots))


def test_unknown_theta_is_integrated_over():
    prior = stats.gamma(2, scale=1.5)
    past = co.ancestry(
        co.Sample([[1, 1, 0], [0, 0, 1]]), prior=prior, mutation_rate=1e-4, draws=400_000, random_seed=5
    )

    def mean(function):
        def weight(theta):
            return prior.pdf(theta) * theta**3 / (1 + theta) ** 4

        return integrate.quad(lambda t: weight(t) * function(t), 0, 60)[0] / integrate.quad(weight, 0, 60)[0]

    # The quadrature over θ drops nodes of less than 0.05% of the weight.
    assert close(past.tmrca, mean(lambda t: 2 / (1 + t)), past.ess, 5e-4)
    assert close(past.tmrca_years, mean(lambda t: 2e4 * t / (1 + t)), past.ess, 5)
    assert past.theta_posterior.mean == pytest.approx(mean(lambda t: t), rel=1e-3)
    assert past.prior == "gamma(2, scale=1.5)"


def test_years_and_sizes():
    options = {"draws": 5000, "random_seed": 6}
    sure = co.ancestry(GT, 4.8, mutation_rate=1e-4, generation_time=20, inheritance="autosomal", **options)
    assert sure.tmrca_years.mean == pytest.approx(sure.tmrca.mean * 4.8e4)
    assert sure.effective_size.mean == pytest.approx(4.8 / (4 * 1e-4 * 20), rel=1e-3)
    by_site = co.ancestry(GT.with_options(length=400), 4.8, site_mutation_rate=2.5e-7, **options)
    assert by_site.tmrca_years.mean == pytest.approx(sure.tmrca_years.mean)
    unsure = co.ancestry(GT, 4.8, mutation_rate=(1e-4, 3e-5), **options)
    assert unsure.tmrca_years.mean == pytest.approx(sure.tmrca_years.mean * (1 + 0.3**2), rel=1e-3)
    assert unsure.tmrca_years.sd > sure.tmrca_years.sd


@pytest.mark.parametrize("root", ["zeros", "unknown"])
@pytest.mark.parametrize("seed", range(1, 6))
def test_genealogies_give_back_the_data(root, seed):
    matrix = (
        msprime.sim_mutations(
            msprime.sim_ancestry(9, ploidy=1, random_seed=seed), 2, discrete_genome=False, random_seed=seed
        )
        .genotype_matrix()
        .T
    )
    names = [f"it's (a), {index}" for index in range(9)]
    past = co.ancestry(co.Sample(matrix, names=names, root=root), growth=seed % 2, random_seed=seed)
    for tree in past.genealogies(5, random_seed=seed):
        exported = tree.tree_sequence()
        assert [exported.node(node).metadata["name"] for node in exported.samples()] == names
        assert (matrix == exported.genotype_matrix(alleles=("0", "1")).T).all()
        assert exported.sites_position.tolist() == list(range(1, matrix.shape[1] + 1))
        assert tree.newick().count("'it''s (a), ") == 9


def test_genealogies_of_split_sites_give_back_the_bases():
    rows = ["AACCG", "AACTG", "AGCCA", "AGCTT", "TGCTT"]
    sample = co.Sample(rows, conflicts="split", recombining=False)
    for tree in co.ancestry(sample, 2, correct=False, random_seed=1).genealogies(20, random_seed=1):
        variants = tree.tree_sequence().variants()
        found = {int(each.site.position): "".join(each.states()) for each in variants}
        assert found == {at: "".join(row[at - 1] for row in rows) for at in (1, 2, 4, 5)}


def test_genealogies_follow_the_posterior():
    past = co.ancestry(GT, 4.8, random_seed=7)
    heights = [tree.times[-1] for tree in past.genealogies(2000, random_seed=7)]
    assert close(past.tmrca, np.mean(heights), past.ess, 1.1 * stats.sem(heights))


def test_no_variation():
    past = co.ancestry(co.Sample(np.zeros((2, 3), int)), 1.0, random_seed=1, draws=50_000)
    assert close(past.tmrca, 1 / 4, past.ess)
    assert co.ancestry(co.Sample(np.zeros((6, 3), int)), random_seed=1).prior == "1/√θ"
    # The posterior of θ spans ten orders of magnitude, over which weights with growth cannot be reweighted.
    assert co.ancestry(co.Sample(np.zeros((5, 3), int)), growth=5, random_seed=1).reliable


def test_threads_change_nothing():
    one, two = (co.ancestry(GT, random_seed=8, num_threads=threads) for threads in (1, 2))
    assert one.tmrca.to_dict() == two.tmrca.to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"theta": 0}, "θ"),
        ({"growth": -1}, "growth"),
        ({"theta": 1, "prior": stats.uniform()}, "not both"),
        ({"prior": 3}, "frozen"),
        ({"site_mutation_rate": 1e-8}, "length"),
        ({"mutation_rate": 1e-4, "generation_time": 20}, "inheritance"),
        ({"groups": {"x": ["H1", "nobody"]}}, "nobody"),
        ({"method": "exact"}, "exact"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(co.InputError, match=message):
        co.ancestry(GT, **options)


def test_command(cli, tmp_path):
    newick, trees = tmp_path / "a.nwk", tmp_path / "a.trees"
    files = ["--newick", newick, "--genealogies", 3, "--tskit", trees]
    found = cli(
        "ancestry",
        "griffiths-tavare-1994",
        "--theta",
        4.8,
        "--seed",
        1,
        "--json",
        "--group",
        "g=H1,H2",
        *files,
    ).json
    assert found["tmrca"] == co.ancestry(GT, 4.8, random_seed=1).tmrca.to_dict()
    assert [age["position"] for age in found["mutation_ages"]] == list(range(1, 19))
    assert found["groups"]["g"]["mean"] < found["tmrca"]["mean"]
    assert len(newick.read_text().splitlines()) == 3
    assert tskit.load(trees).num_samples == 55
    assert "years" in cli("ancestry", "simulated-growth", "--site-mutation-rate", 1e-7, "--seed", 1).out
