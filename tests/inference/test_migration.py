"""`migration`: its posterior against exact likelihoods, its units and directions, and what it refuses."""

import csv
import io
import math

import demes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import coalescent as co
from coalescent.engines.mcmc.diagnostics import effective_size
from coalescent.engines.migration.patterns import PATTERNS, Pattern
from coalescent.inference.migration.priors import ShownPrior

RUN = {"random_seed": 1, "num_threads": 1}
SMALL = co.Sample(["000", "010", "000", "110", "000", "001"], populations=list("aaaabb"))


def simulated(command, loci):
    """Under infinite sites. The populations are 1, 2 and so on."""
    return [each.with_options(random_sample=True) for each in co.simulate(command, loci, **RUN)]


def rows(path, delimiter):
    return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter=delimiter))


def assert_mean(draws, expected):
    error = draws.std() / math.sqrt(effective_size(draws))
    assert abs(draws.mean() - expected) < 4 * error < 0.25 * draws.std()


@pytest.fixture(scope="module")
def one_way():
    """Migrants go from 2 into 1 only, and 2 is the larger."""
    loci = simulated("20 -t 3 -I 2 10 10 -n 2 3 -ma x 2 0 x", 8)
    options = {"mutation_rate": 1e-5, "generation_time": 4, "inheritance": "autosomal"}
    return co.migration(loci, draws=4000, **options, **RUN)


@pytest.fixture(scope="module")
def parted():
    """They parted 5 mutations ago, and have had no gene flow since."""
    loci = simulated("12 -t 5 -I 2 6 6 -ej 1 2 1", 6)
    return co.migration(
        loci, split=True, mutation_rate=1e-5, generation_time=4, inheritance="autosomal", draws=6000, **RUN
    )


def test_the_posterior_is_that_of_the_exact_likelihood():
    """With one route closed, so that a transposed matrix would show."""
    logs = np.linspace(-3.5, 3.5, 15)
    thetas, flows = 1.5 * np.exp(0.6 * logs), np.exp(logs)
    mass = np.exp(
        [
            [
                co.likelihood(
                    SMALL, theta, migration=[[0, flow], [0, 0]], method="exact", num_threads=1
                ).log_likelihood
                for flow in flows
            ]
            for theta in thetas
        ]
        - (logs[:, None] ** 2 + logs**2) / 2
    )
    priors = {"theta_prior": stats.lognorm(0.6, scale=1.5), "migration_prior": stats.lognorm(1)}
    trace = co.migration(SMALL, zero=[("a", "b")], equal_sizes=True, draws=40_000, **priors, **RUN).trace
    for name, values, axis in (("theta_a", thetas, 1), ("migration_b_to_a", flows, 0)):
        for power in (1, 2):
            assert_mean(
                np.log(trace[name]) ** power, np.average(np.log(values) ** power, weights=mass.sum(axis))
            )


def test_the_reference_posteriors(shared):
    """Their prior is on M = 4Nm/θ, so the draws are reweighted from a wider one."""
    for row in rows(shared / "migration" / "POSTERIOR.tsv", "\t"):
        sample, wide = co.read(shared / "migration" / row["file"]), stats.lognorm(1.6, scale=2)
        trace = co.migration(
            sample,
            pattern="symmetric",
            equal_sizes=True,
            theta_prior=stats.lognorm(1, scale=2),
            migration_prior=wide,
            draws=40_000,
            **RUN,
        ).trace
        log_theta, log_flow = np.log(trace["theta_1"]), np.log(trace["migration_1_to_2"])
        log_m = log_flow - log_theta
        weights = stats.norm(0, 1.5).pdf(log_m) / stats.norm(math.log(2), 1.6).pdf(log_flow)
        for name, values in (("ln_theta", log_theta), ("ln_M", log_m)):
            centred = values - float(row[f"mean_{name}"])
            assert_mean(weights * centred, 0)
            assert_mean(weights * (centred**2 - float(row[f"sd_{name}"]) ** 2), 0)


def test_strong_migration_gives_the_answer_for_one_population():
    options = {"pattern": "island", "equal_sizes": True, "migration_prior": stats.uniform(35, 10)}
    joined = co.migration(SMALL, theta_prior=stats.lognorm(1), draws=24_000, **options, **RUN)
    pooled = co.posterior(SMALL, stats.lognorm(1, scale=2), pool=True, method="exact", num_threads=1)
    assert_mean(joined.trace["theta"], pooled.mean)
    assert joined.ancestor_places["a"] == pytest.approx(0.5, abs=0.03)


def test_migrants_go_from_the_source_into_the_destination(one_way):
    into_1, into_2 = one_way.flow("2", "1"), one_way.flow("1", "2")
    assert into_2.interval[1] < 2
    assert into_1.interval[0] < 2 < into_1.interval[1]
    assert into_2.median < into_1.median / 4
    assert (into_1.open_ends, into_2.open_ends) == ((), ("low",))
    assert one_way.theta["2"].interval[0] < 9 < one_way.theta["2"].interval[1]
    assert one_way.ancestor_places["2"] > 0.8
    assert len(one_way.ancestor_places_by_locus) == 8
    assert "from 2 into 1" in one_way.summary()
    assert all(each.estimable for each in one_way.migration)


def test_units(one_way, parted):
    flow = one_way.flow("2", "1")
    assert flow.migrants.median == pytest.approx(flow.median / 4)
    assert one_way.effective_size["1"].median == pytest.approx(one_way.theta["1"].median / (4 * 4e-5))
    assert parted.split_unit == "years"
    assert parted.split_time.interval[0] < 5e5 < parted.split_time.interval[1]
    mothers = co.migration(SMALL, split=True, inheritance="mitochondrial", draws=200, **RUN)
    assert (mothers.migrant_unit, mothers.split_unit) == ("females", "substitutions per locus")
    assert mothers.migration[0].migrants.mean == pytest.approx(mothers.migration[0].mean / 2)
    per_site = co.migration(SMALL.with_options(length=500), split=True, draws=200, **RUN)
    assert per_site.split_unit == "substitutions per site"
    assert per_site.split_time.mean == pytest.approx(per_site.trace["split_time"].mean(), rel=0.01)


def test_the_demes_graph_is_the_fitted_model(one_way, parted):
    graph = one_way.to_demes()
    size = graph["deme1"].epochs[0].start_size
    assert size == pytest.approx(one_way.effective_size["1"].median)
    for route in graph.migrations:
        scaled = 4 * graph[route.dest].epochs[0].start_size * route.rate
        assert scaled == pytest.approx(one_way.flow(route.source[-1], route.dest[-1]).median)
    graph = parted.to_demes()
    assert graph["deme2"].ancestors == ["ancestral"]
    assert len(graph.migrations) == 2
    assert graph["deme2"].start_time == pytest.approx(parted.split_time.median, rel=0.01)
    assert graph["ancestral"].epochs[0].start_size == pytest.approx(parted.ancestral_size.median)


def test_the_evidence_favours_gene_flow_only_where_there_was_some(parted):
    assert parted.gene_flow.bayes_factor < 1
    assert not parted.gene_flow.is_lower_bound
    assert parted.ancestor_places["the ancestral population"] > 0.9
    flowing = co.migration(simulated("12 -t 5 -I 2 6 6 1 -ej 3 2 1", 6), split=True, draws=8000, **RUN)
    assert flowing.gene_flow.bayes_factor > 1
    assert not parted.gene_flow.supported
    assert parted.gene_flow.cautious_factor < parted.gene_flow.bayes_factor / 2


def test_the_bayes_factor_is_1_if_the_split_leaves_no_time_for_gene_flow():
    sizes = {"theta_prior": stats.lognorm(0.1, scale=100), "split_prior": stats.lognorm(0.1, scale=0.0001)}
    sample = co.Sample(["0" * 30 + "1" * 30, "1" * 30 + "0" * 30], populations=["a", "b"])
    result = co.migration(sample, split=True, draws=4000, **sizes, **RUN)
    assert result.gene_flow.bayes_factor == pytest.approx(1, abs=0.01)
    assert not any(each.estimable for each in (*result.migration, *result.theta.values(), result.split_time))
    assert "from a into b: not estimable" in result.summary()
    assert result.to_dict()["migration"][0]["interval"][1] > 10


@pytest.mark.parametrize(
    ("shift", "sd", "estimable", "open_ends"),
    [(0, 2, False, ("low", "high")), (0, 0.5, True, ()), (3, 1.5, True, ("high",))],
)
def test_a_parameter_is_estimable_if_it_left_its_prior(shift, sd, estimable, open_ends):
    prior, draws = ShownPrior.log_normal(1, 2), np.exp(np.random.default_rng(1).normal(shift, sd, (4, 2000)))
    assert (prior.is_estimable(draws), prior.open_ends(draws)) == (estimable, open_ends)


@given(st.sampled_from(PATTERNS[:4]), st.integers(2, 7))
def test_each_pattern_has_its_routes_once(name, count):
    pattern = Pattern.checked(name, "abcdefg"[:count], 1)
    routes, pairs = [route for flow in pattern.flows for route in flow], count * (count - 1) // 2
    assert len(set(routes)) == len(routes) == 2 * (count - 1 if name == "stepping-stone" else pairs)
    assert len(pattern.flows) == {"full": 2 * pairs, "symmetric": pairs}.get(name, 1)


def test_the_default_pattern_is_one_that_the_loci_can_bear():
    chosen = [
        Pattern.checked("auto", "abc"[:count], loci).name for count, loci in ((2, 1), (3, 1), (3, 6), (3, 12))
    ]
    assert chosen == ["full", "island", "symmetric", "full"]


def test_stepping_stones_follow_the_order_and_may_be_unsampled():
    result = co.migration(SMALL, pattern="stepping-stone", population_order=["a", "x", "b"], draws=400, **RUN)
    assert {(each.source, each.destination) for each in result.migration} == {
        *zip("axxb", "xabx", strict=True)
    }
    assert any("unsampled" in note for note in result.notes)


def test_a_seed_gives_one_answer_on_any_number_of_threads():
    loci = [SMALL, co.Sample(["01", "00", "10"], populations=list("bbc"))]
    one, many = (co.migration(loci, draws=200, random_seed=3, num_threads=count).trace for count in (1, 6))
    assert all(np.array_equal(one[name], many[name]) for name in one)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "ring"}, "the patterns of migration are"),
        ({"pattern": "none"}, "may never meet"),
        ({"zero": [("a", "b"), ("b", "a")]}, "may never meet"),
        ({"zero": [("a", "c")]}, "no population 'c'"),
        ({"zero": ("a", "b")}, "its source and its destination"),
        ({"zero": 3}, "its source and its destination"),
        ({"population_order": ["a"]}, "leaves out b"),
        ({"population_order": "ab"}, "list of different labels"),
        ({"population_order": ["a", "b", "c"], "split": True}, "between two populations"),
        ({"population_order": ["a", "b", *map(str, range(40))]}, "the limit is 32"),
        ({"split_prior": stats.lognorm(1)}, "needs --split"),
        ({"migration_prior": stats.uniform(0, 1e6)}, "nearly all of its mass"),
        ({"theta_prior": stats.norm(0, 1)}, "nearly all of its mass"),
        ({"theta_prior": 3}, "frozen continuous"),
        ({"site_mutation_rate": 1e-8}, "needs the length"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(co.InputError, match=message):
        co.migration(SMALL, **options)


def test_unsuitable_data_are_refused():
    four_gametes = co.Sample(["00", "01", "10", "11"] * 2, populations=list("aaaabbbb"))
    dated = SMALL.with_options(dates=dict(zip(SMALL.names, range(2000, 2006), strict=True)))
    for data, message in [
        (co.Sample(["01", "00"]), "--population-map"),
        (SMALL.with_options(population="a"), "two populations or more"),
        (co.AlleleCounts([3, 2]), "needs sequences"),
        (dated, "--dates none"),
        (four_gametes, "coalescent abc example --study migration"),
    ]:
        with pytest.raises(co.InputError, match=message):
            co.migration(data)


def test_populations_that_differ_are_sent_here():
    with pytest.raises(co.InputError, match="coalescent migration"):
        co.mle(co.Sample(["000"] * 10 + ["111"] * 10, populations=["a"] * 10 + ["b"] * 10))


def test_the_command_writes_every_output_and_keeps_labels_as_text(cli, tmp_path):
    labels = ["=1+1", "$x^ y$"]
    (tmp_path / "a.fasta").write_text(
        "".join(f">s{i}\n{'ACGT' * 20}{end}\n" for i, end in enumerate(["AA", "AA", "AG", "GA"]))
    )
    (tmp_path / "map.tsv").write_text("".join(f"s{i}\t{labels[i // 2]}\n" for i in range(4)))
    files = {
        flag: tmp_path / f"out.{end}"
        for flag, end in {"--demes": "yaml", "--trace": "log", "--csv": "csv", "--plot": "svg"}.items()
    }
    given = [
        "--population-map",
        tmp_path / "map.tsv",
        "--split",
        "--zero",
        *labels,
        "--draws",
        400,
        "--threads",
        1,
    ]
    fields = cli(
        "migration",
        tmp_path / "a.fasta",
        *given,
        "--json",
        *(word for pair in files.items() for word in pair),
    ).json
    assert list(fields["theta"]) == labels
    assert [(each["source"], each["destination"]) for each in fields["migration"]] == [(labels[1], labels[0])]
    for summary in (fields["split_time"], fields["ancestral_theta"], fields["migration"][0]):
        assert summary.keys() >= {"mean", "sd", "median", "interval", "estimable"}
    assert [deme.description for deme in demes.load(files["--demes"]).demes[1:]] == labels
    trace = np.genfromtxt(files["--trace"], names=True)
    assert {"state", "chain", "theta", "migration_2_to_1", "root_age", "kappa", "alpha"} <= {
        *trace.dtype.names
    }
    assert trace["theta_1"].mean() == pytest.approx(fields["theta"][labels[0]]["mean"], rel=0.01)
    assert not any(cell.startswith("=") for row in rows(files["--csv"], ",") for cell in row.values())
    assert cli("migration", tmp_path / "a.fasta", "--by-population").status == 2


def test_pictures_show_each_flow(one_way, parted):
    islands = co.migration(simulated("12 -t 2 -I 4 3 3 3 3 3", 1), draws=200, **RUN)
    for result in (one_way, parted, islands):
        model, posteriors = (result.plot(Figure().subplots(), kind) for kind in ("model", "posteriors"))
        model.figure.savefig(io.BytesIO(), format="svg")
        assert sum(type(patch).__name__ == "FancyArrowPatch" for patch in model.patches) == len(
            result.migration
        )
        assert len(posteriors.get_yticks()) == len(result.theta) + len(result.distinct_flows()) + (
            result is parted
        )


def test_unlinked_loci_are_not_joined_because_the_populations_differ():
    loci = simulated("20 -t 5 -I 2 10 10 0.05", 12)
    assert [
        co.migration(loci[first : first + 2], seconds=0.001, **RUN).loci for first in range(0, 12, 2)
    ] == [2] * 6
