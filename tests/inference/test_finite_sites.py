"""`mle`, `posterior` and `ancestry` by the Markov chain, and the choice of it."""

import csv
import io
import math

import numpy as np
import pytest
import tskit
from Bio import Phylo
from scipy import stats

import coalescent as co
from oracles.finite_sites import mitochondrial

ESTIMATES = [co.mle, co.posterior, co.ancestry]


@pytest.fixture(scope="module")
def simulated():
    return mitochondrial(25, 12, 200, 0.1, seed=3)


@pytest.fixture(scope="module")
def sample(simulated):
    sample = simulated.sample()
    assert sample.treatment.homoplasy > 0.1
    return sample


@pytest.fixture(scope="module")
def past(sample):
    return co.ancestry(sample, site_mutation_rate=1e-6, groups={"pair": sample.names[:2]}, random_seed=1)


@pytest.fixture(scope="module")
def long_locus():
    """So long that no site mutates twice, and the exact likelihood holds."""
    rows = co.simulate("12 -t 4", random_seed=5)[0]
    letters = np.array(list("AG"))[rows.haplotypes]
    return co.Sample(["".join(row) + "ACGT" * 25_000 for row in letters], rows.counts)


@pytest.mark.parametrize("estimate", ESTIMATES)
def test_auto_takes_the_chain_only_where_infinite_sites_would_lose_something(estimate, sample):
    clean = co.Sample(["AAAA", "AAAG", "ACAA"], [3, 2, 1])
    methods = [
        estimate(each, random_seed=1, **options).method == "mcmc"
        for each, options in [
            (clean, {}),
            (co.Sample(["AANA", "AAAG", "ACAA"], [3, 2, 1]), {}),
            (sample, {"correct": False}),
            (sample.with_options(conflicts="drop"), {}),
            (co.Sample(["AAAAAAAN", "AAAAAAAG", "ACAAAAAA"], [3, 2, 1], length=400), {}),
            (sample, {}),
        ]
    ]
    assert methods == [False, False, False, False, True, True]


def test_on_a_long_locus_the_chain_agrees_with_the_exact_engine(long_locus):
    options = {"method": "mcmc", "standard_error": 0.004, "random_seed": 1}
    exact, chain = co.mle(long_locus, method="exact"), co.mle(long_locus, **options)
    assert (chain.theta, *chain.interval) == pytest.approx((exact.theta, *exact.interval), rel=0.02)
    assert chain.log_likelihood is None
    prior = stats.gamma(3)
    exact, chain = co.posterior(long_locus, prior, method="exact"), co.posterior(long_locus, prior, **options)
    assert (chain.mean, *chain.interval) == pytest.approx((exact.mean, *exact.interval), rel=0.02)
    weighted, chain = (
        co.ancestry(long_locus, growth=2, random_seed=1),
        co.ancestry(long_locus, growth=2, **options),
    )
    error = 4 * weighted.tmrca.sd * math.sqrt(1 / chain.ess + 1 / weighted.ess)
    assert chain.tmrca.mean == pytest.approx(weighted.tmrca.mean, abs=error)
    assert [age.mean for age in chain.mutation_ages] == pytest.approx(
        [age.mean for age in weighted.mutation_ages], rel=0.1
    )
    states = [
        [each["probabilities"].get("A", 0) for each in found.ancestral_states] for found in (chain, weighted)
    ]
    assert states[0] == pytest.approx(states[1], abs=0.05)


def test_the_curve_is_right_far_beyond_the_draws(long_locus):
    exact, chain = (
        co.mle(long_locus, grid=(0.1, 200, 0.7), method=each, random_seed=1) for each in ("exact", "mcmc")
    )
    truth = exact.curve.log_likelihood - exact.log_likelihood
    assert max(truth[0], truth[-1]) < -20
    assert (abs(chain.curve.log_likelihood - truth) < 4 * chain.curve.standard_error + 0.1).all()
    assert chain.curve.standard_error.max() < 0.5


def test_on_a_long_locus_growth_agrees_with_importance_sampling():
    sample = co.datasets.load("simulated-growth", length=10**6)
    weighted, chain = (
        co.mle(sample, fit_growth=True, method=each, random_seed=1) for each in ("mean-field", "mcmc")
    )
    figures = [
        np.log1p([fit.theta, *fit.interval, fit.growth, *fit.growth_interval]) for fit in (weighted, chain)
    ]
    assert figures[1] == pytest.approx(figures[0], abs=0.15)
    assert chain.statistic == pytest.approx(weighted.statistic, abs=0.7)


def test_ancestry_integrates_over_growth():
    past = co.ancestry(co.datasets.load("simulated-growth"), fit_growth=True, random_seed=1)
    assert past.growth_posterior.interval[0] < 10 < past.growth_posterior.interval[1]
    assert past.growth == past.growth_posterior.median


def test_estimates_are_those_of_the_true_mutations_despite_repeats_and_gaps():
    ratios = []
    for seed in range(1, 17):
        simulated = mitochondrial(20, 12, 300, 0.1, seed)
        found, ideal = (
            co.mle(each, draws=4000, random_seed=1)
            for each in (simulated.sample(0.1, seed % 2), simulated.ideal)
        )
        ratios.append(math.log(found.theta / ideal.theta))
    assert abs(np.mean(ratios)) < 3 * stats.sem(ratios) < 0.12


def test_the_uncorrected_estimate_stands_beside(sample):
    fit, plain = co.mle(sample, random_seed=1), co.mle(sample, correct=False, random_seed=1)
    assert fit.mutations == plain.mutations == sample.gene_tree.num_mutations
    assert fit.correction.hidden_mutations > 0
    assert fit.theta > plain.theta == pytest.approx(fit.uncorrected.theta, rel=0.03)
    assert plain.correction is plain.uncorrected is None
    assert fit.to_dict()["uncorrected"]["theta"] == fit.uncorrected.theta
    assert list(fit.records()[0]) == list(plain.records()[0])


def test_no_column_need_be_complete(simulated):
    gappy = simulated.sample(missing=0.4)
    assert not gappy.has_complete_columns
    fit = co.mle(gappy, random_seed=1)
    assert fit.length == 200
    assert fit.interval[0] < 12 < fit.interval[1]
    assert fit.uncorrected is None


@pytest.mark.parametrize("rows", [["AA", "AC", "AG"], ["AACCG", "AACTG", "ATCCA", "AGCTT", "TACTT"]])
@pytest.mark.parametrize("length", [5, 20, 100])
def test_a_short_alignment_with_hot_spots_is_answered(rows, length):
    sample = co.Sample([(row + "ACGT" * 25)[:length] for row in rows], recombining=False)
    fit = co.mle(sample, random_seed=1)
    assert (fit.method, fit.reliable) == ("mcmc", True)
    assert 1 < fit.theta / co.mle(sample, correct=False).theta < 3


def test_a_seed_gives_the_same_bits_on_any_number_of_threads(sample, simulated):
    loci = co.Loci([sample, mitochondrial(10, 6, 100, 0.1, seed=4).sample()], [1, 0.5])
    one, three = (co.mle(loci, random_seed=1, num_threads=threads) for threads in (1, 3))
    assert (one.theta, one.interval, one.loci) == (three.theta, three.interval, 2)


def test_genealogies_give_back_the_sequences(sample, simulated, past):
    for tree in past.genealogies(20, random_seed=1):
        for variant in tree.tree_sequence().variants():
            column = simulated.rows[:, int(variant.site.position) - 1]
            assert np.array(variant.alleles)[variant.genotypes].tolist() == column.tolist()
    heights = [tree.times[-1] for tree in past.genealogies(2000, random_seed=1)]
    assert np.mean(heights) == pytest.approx(past.tmrca.mean, abs=4 * past.tmrca.sd / math.sqrt(past.ess))


def test_every_field_of_the_ancestry_is_filled(sample, past):
    assert {age.position for age in past.mutation_ages} == set(sample.positions.tolist())
    assert all(age.years.mean < past.tmrca_years.mean for age in past.mutation_ages)
    assert past.groups["pair"].mean <= past.tmrca.mean == past.lineages_through_time[0].mean
    assert all(sum(each["probabilities"].values()) == pytest.approx(1) for each in past.ancestral_states)
    assert len(past.roots[0].sequence) == sample.num_sites
    trace = past.to_arviz()["posterior"]
    assert past.tmrca_years.mean == pytest.approx(float(trace["root_age"].mean()) / 1e-6, rel=0.01)


@pytest.mark.parametrize("correct", [True, False])
def test_the_summary_tree_has_supports_and_the_age_of_the_root(sample, correct):
    past = co.ancestry(sample, mutation_rate=1e-4, correct=correct, random_seed=1)
    tree = past.summary_tree()
    assert (tree.time_unit, tree.support[-1], tree.support.min() < 0.5) == ("years", 1, True)
    assert (tree.times[-1], *tree.intervals[-1]) == pytest.approx(
        (past.tmrca_years.median, *past.tmrca_years.interval), rel=0.1
    )
    read = Phylo.read(io.StringIO(tree.newick()), "newick")
    assert read.root.confidence == 1
    assert list(read.depths().values())[-1] == pytest.approx(tree.times[-1])
    assert tree.tree_sequence().num_samples == sample.n


def test_the_command_writes_a_trace_and_trees(cli, simulated, tmp_path):
    names = [f"it's ({number}), a-b" for number in range(25)]
    (tmp_path / "a.fasta").write_text(
        "".join(f">{name}\n{''.join(row)}\n" for name, row in zip(names, simulated.rows, strict=True))
    )
    files = {option: tmp_path / option for option in ("trace", "newick", "nexus", "tskit", "summary-tree")}
    command = [
        "ancestry",
        tmp_path / "a.fasta",
        "--inheritance",
        "mitochondrial",
        "--genealogies",
        3,
        "--json",
    ]
    command += [word for option, path in files.items() for word in (f"--{option}", path)]
    assert cli(*command).status == 0
    found = cli(*command).json
    rows = list(csv.DictReader(files["trace"].read_text().splitlines(), delimiter="\t"))
    assert {"state", "chain", "theta", "root_age", "kappa", "alpha"} <= rows[0].keys()
    assert np.mean([float(row["theta"]) for row in rows]) == pytest.approx(
        found["theta_posterior"]["mean"], rel=0.01
    )
    assert found["chain"]["r_hat"] < 1.01
    assert found["chain"]["ess"] >= 400
    assert (
        len(list(Phylo.parse(files["nexus"], "nexus"))) == len(files["newick"].read_text().splitlines()) == 3
    )
    assert Phylo.read(files["summary-tree"], "nexus").count_terminals() == 25
    assert [node.metadata.get("name") for node in tskit.load(files["tskit"]).nodes()][:25] == names


def test_a_short_budget_is_not_called_reliable(sample):
    fit = co.mle(sample, draws=40, random_seed=1)
    assert not fit.reliable
    assert "unreliable" in fit.notes[0]


def test_a_prior_that_the_data_point_beyond_is_named(sample):
    for estimate in (co.posterior, co.ancestry):
        assert "upper bound, 4" in estimate(sample, prior=stats.uniform(1, 3), random_seed=1).notes[0]
        assert "lower bound, 60" in estimate(sample, prior=stats.uniform(60, 1), random_seed=1).notes[0]


def test_a_sample_without_variation_gets_an_upper_limit():
    sample = co.Sample(["ACGT" * 200] * 10)
    exact, chain = (co.mle(sample, method=each, random_seed=1) for each in ("exact", "mcmc"))
    assert (chain.theta, *chain.interval) == pytest.approx((0, *exact.interval), rel=0.1)
    with pytest.raises(co.InputError, match="without variation"):
        co.mle(sample, method="mcmc", fit_growth=True)


@pytest.mark.parametrize("root", ["consensus", "1"])
def test_a_known_root_is_used(sample, root):
    past = co.ancestry(sample.with_options(root=root), random_seed=1)
    assert past.n == sample.n - (root == "1")
    assert past.roots[0].probability == 1 or root == "1"


def test_a_table_of_zeros_and_ones_that_cannot_recombine_is_taken(sample):
    table = co.Sample(
        (sample.haplotypes != sample.haplotypes[0]).astype(int),
        sample.counts,
        recombining=False,
        root="unknown",
    )
    past = co.ancestry(table, random_seed=1)
    assert (past.method, past.length) == ("mcmc", None)
    assert {allele for age in past.mutation_ages for allele in age.alleles} == {"0", "1"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "mcmc", "correct": False}, "cannot leave hidden"),
        ({"method": "exact", "trace": "t.log"}, "cannot write a trace"),
    ],
)
def test_an_engine_says_what_it_cannot_do(sample, options, message):
    with pytest.raises(co.InputError, match=message):
        co.mle(sample, **options)
    with pytest.raises(co.InputError, match="cannot give a likelihood"):
        co.likelihood(sample, 5, method="mcmc")


def test_every_real_sample_gets_every_estimate(shared):
    needed = {
        "dusky_dolphins": {"random_sample": True, "pool": True},
        "vigilant_dloop": {"random_sample": True, "pool": True},
        "popart_traits": {"pool": True},
    }
    for path in sorted(set((shared / "real").iterdir()) - set((shared / "real").glob("*.tsv"))):
        sample = co.read(path, **needed.get(path.stem, {}))
        assert co.mle(sample, random_seed=1).reliable, path.name
        assert co.ancestry(sample, fit_growth=True, random_seed=1).reliable, path.name
