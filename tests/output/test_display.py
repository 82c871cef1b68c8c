import csv
import html
import io
import json
import re
import shlex

import numpy as np
import pytest
from Bio import Phylo
from hypothesis import given
from matplotlib.figure import Figure

import coalescent as co
import oracles

NAMES = ["<script>alert(1)</script>", "$x$ $\\oops$", "=1+1", "_it's (a):1"]
COMMANDS = [
    "check",
    "tree",
    "count",
    "mle",
    "mle --fit-growth --standard-error 0.05",
    "mle --model infinite-alleles",
    "likelihood --theta 2",
    "likelihood --theta 2 --method sd",
    "likelihood --theta 1:4:1",
    "likelihood --theta 1:9:2 --growth 0:20:10 --draws 20000",
    "posterior",
    "ancestry --mutation-rate 1e-4",
    "compare --theta 2 --draws 2000",
]


@pytest.fixture
def awkward(tmp_path):
    path = tmp_path / "$x$ <b>.fasta"
    rows = ["ACGTA", "ACGAA", "TCGAA", "ACGTC"]
    path.write_text(
        "".join(f">{name}\n{row}\n" for name, row in zip([*NAMES, "same"], [*rows, rows[0]], strict=True))
    )
    return path


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_draws_reports_and_tabulates(cli, awkward, tmp_path, command):
    name, *options = command.split()
    plot, report, table = (tmp_path / f"out.{ending}" for ending in ("pdf", "html", "csv"))
    outcome = cli(name, awkward, *options, "--plot", plot, "--report", report, "--csv", table)
    assert outcome.status == 0, outcome.err
    assert plot.read_bytes().startswith(b"%PDF")
    page = report.read_text(encoding="utf-8")
    assert all(part in page for part in ("<table>", "Figure 1.", "<h2>Methods</h2>"))
    assert page.count("<pre>") == 1
    assert "<script" not in page
    assert "<b>" not in page
    assert all(source.startswith("data:") for source in re.findall(r'src="(.*?)"', page))
    rows = list(csv.reader(io.StringIO(table.read_text(encoding="utf-8"))))
    assert len(rows) > 1
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_the_reports_command_repeats_it(cli, awkward, tmp_path):
    first = cli("ancestry", awkward, "--json", "--report", tmp_path / "r.html").json
    command = html.unescape(
        re.findall(r"<pre>(coalescent .*)</pre>", (tmp_path / "r.html").read_text("utf-8"))[0]
    )
    assert cli(*shlex.split(command)[1:]).json["tmrca"] == first["tmrca"]


def test_populations_and_the_grid(cli, awkward, tmp_path):
    labels = tmp_path / "map.tsv"
    labels.write_text(
        "".join(f"{name}\t{'$a' if index < 3 else '_b'}\n" for index, name in enumerate([*NAMES, "same"]))
    )
    sample = co.read(awkward, population_map=labels)
    labels_drawn = [text.get_text() for text in co.TreeDiagram(sample).plot(Figure().subplots()).texts]
    assert {r"\$a", " _b"} <= set(labels_drawn)
    assert (
        cli(
            "mle", awkward, "--population-map", labels, "--by-population", "--plot", tmp_path / "a.svg"
        ).status
        == 0
    )
    options = ["--thetas", 2, "--sizes", "5,8", "--data-sets", 1, "--draws", 500, "--seconds", 0.01]
    assert cli("benchmark", *options, "--plot", tmp_path / "b.png").status == 0


def test_bad_outputs_are_refused_before_the_work(cli, awkward, tmp_path):
    before = awkward.read_bytes()
    for options in (
        ["--plot", tmp_path / "a.doc"],
        ["--report", awkward],
        ["--csv", tmp_path / "no" / "a"],
        ["--csv", tmp_path / "a", "--report", tmp_path / "a"],
    ):
        outcome = cli("mle", awkward, *options)
        assert (outcome.status, outcome.out) == (2, "")
    assert awkward.read_bytes() == before


@given(oracles.gene_trees(8, 3))
def test_newick_distances_are_the_differences(sample):
    tree = Phylo.read(io.StringIO(co.TreeDiagram(sample).newick()), "newick")
    rows = dict(zip(sample.names, sample.haplotypes[sample.row_haplotypes], strict=True))
    tips = tree.get_terminals()
    assert len(tips) == len(sample.counts)
    assert all(
        tree.distance(a, b) == (rows[a.name] != rows[b.name]).sum() for a in tips for b in tips if a is not b
    )


def test_names_survive_newick(cli, awkward):
    assert "'_it''s (a):1'" in cli("tree", awkward, "--newick").out
    assert "=1+1: 1 sequence" in cli("tree", awkward).out


def test_a_deep_tree_needs_no_recursion():
    diagram = co.TreeDiagram(co.Sample(np.tri(1500, dtype=int)[:, 1:]))
    assert diagram.newick().count(",") == 1499
    assert len(diagram.plot(Figure().subplots()).lines[0].get_xdata()) == 1499


def test_the_singleton_subgraph_and_the_exact_curve():
    sample = co.datasets.load("wakeley-2009")
    edges = co.Recursion(sample).plot(Figure().subplots(), mark="singleton").collections[2].get_segments()
    assert len(edges) == len(list(co.Recursion(co.Sample(sample.haplotypes)).moves(1)))
    exact = co.likelihood_curve(sample, [1, 2, 3], method="exact")
    ax = co.mle(sample, method="sd", random_seed=1).plot(Figure().subplots(), exact=exact)
    assert ax.lines[1].get_ydata().tolist() == exact.log_likelihood.tolist()


def test_notebooks_json_and_reports(awkward, tmp_path):
    sample = co.read(awkward)
    assert "&lt;script&gt;" in co.TreeDiagram(sample)._repr_html_()
    fit = co.mle(sample)
    assert json.loads(fit.to_json())["theta"] == fit.records()[0]["theta"] == fit.theta
    co.report(fit, tmp_path / "r.html", sample=sample)
    assert co.__version__ in (tmp_path / "r.html").read_text("utf-8")
    with pytest.raises(co.InputError, match="kinds of picture"):
        fit.plot(Figure().subplots(), "tree")


def test_abc_pictures(cli, tmp_path):
    study = co.abc.Study("tutorial")
    table, observed = co.abc.simulate(study.models, 20_000, random_seed=1), study.observed()
    posterior = co.abc.fit(table, observed, model="B")
    prior = posterior.plot(Figure().subplots()).patches[0].get_data()
    assert prior.values == pytest.approx(1 / 1.45, rel=0.25)
    results = {
        "fit": co.abc.goodness_of_fit(table, observed, model="B", random_seed=1),
        "predicted": co.abc.predict(posterior, random_seed=1),
        "compared": co.abc.compare(table, 10, transforms=["none", "log"], random_seed=1),
    }
    co.report(results, tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text("utf-8").count("<img") == 2 + len(results["predicted"].observed)
    assert (
        cli(
            "abc",
            "run",
            "tutorial",
            "--no-save",
            "--report",
            tmp_path / "s.html",
            "--csv",
            tmp_path / "s.csv",
        ).status
        == 0
    )
    assert (tmp_path / "s.html").read_text("utf-8").count("<img") == 8
