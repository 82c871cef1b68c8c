"""`analyse` and ``coalescent report``: what is run, what is left out and why, and what is written."""

import csv
import html
import io
import json
import re
import shlex
from pathlib import Path

import msprime
import pytest

import coalescent as co
from coalescent.output.quantities import quantities_of
from coalescent.output.reporting.methods import REFERENCES
from oracles.examples import TWO, dated_fasta, simulated

RUN = {"draws": 300, "random_seed": 1, "num_threads": 1}
ESTIMATES = ["theta", "growth", "skyline", "tmrca"]
ALL = ["describe", "network", *ESTIMATES, "migration"]


def only(data, *steps, **options):
    return co.analyse(data, skip=set(ALL) - set(steps), **RUN | options)


def two(**options):
    return co.Sample([*TWO.values()], names=[*TWO], populations=[name[:-2] for name in TWO], **options)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {name: f"=<script>{name}" for name in TWO}
    Path("<b>.fasta").write_text("".join(f">{names[name]}\n{row}\n" for name, row in TWO.items()))
    Path("map.tsv").write_text("".join(f"{names[name]}\t=<i>${name[:-2]}$\n" for name in TWO))
    return tmp_path


def test_the_command_writes_a_page_and_the_same_as_files(cli, here):
    outcome = cli(
        "report", "<b>.fasta", "--population-map", "map.tsv", "--draws", 300, "--threads", 1, "--json"
    )
    found = outcome.json
    assert [each["name"] for each in found["sections"] if not each["left_out"]] == [
        "data", "diversity", "neutrality", "structure", "network", *ESTIMATES, "migration"
    ]  # fmt: skip
    assert outcome.err.count("note:") <= 2
    page, folder = Path("<b>_report.html").read_text("utf-8"), Path("<b>_report_files")
    assert not re.search(r"<script|<b>|<i>|(src|href)=\"(?!data:|#)", page)
    parts = page.split("<section")[1:-1]
    assert all(
        re.search(r'</h2>\n<p class="finding">[^\n]+\.</p>', part) and "<table>" in part for part in parts
    )
    # Neither the data nor the one Φ_ST of two populations has a figure.
    assert [number for number, part in enumerate(parts) if "<img" not in part] == [0, 3]
    figures, tables = sorted(folder.glob("figure_*.svg")), sorted(folder.glob("table_*.csv"))
    assert (len(figures), len(tables)) == (page.count("<img"), page.count("<table>"))
    cells = [
        cell for table in tables for row in csv.reader(io.StringIO(table.read_text("utf-8"))) for cell in row
    ]
    assert not any(cell.startswith("=") for cell in cells)
    assert all(words in found["methods"] for words in (co.__version__, f"seed {found['random_seed']}"))
    cited = set(re.findall(r"[A-Z][\w-]+(?: and \w+| et al\.)? \(?(?:19|20)\d\d\b", found["methods"]))
    assert {each.replace("(", "") for each in cited} <= set(REFERENCES)
    assert len(cited) == len(found["references"]) > 8
    # The page's own command repeats its numbers, and takes the place of its files.
    (folder / "mine.txt").write_text("kept")
    command = shlex.split(html.unescape(re.search(r"<pre>(.*)</pre>", page)[1]))
    again = cli(*command[1:], "--skip", ",".join(set(ALL) - {"theta"}), "--figure-format", "pdf").json
    assert again["sections"][1]["tables"] == found["sections"][5]["tables"]
    assert [path.suffix for path in folder.glob("figure_*")] == [".pdf"]
    assert (folder / "mine.txt").read_text() == "kept"


def test_outputs_spare_data_and_other_folders(cli, here):
    Path("taken_files").mkdir()
    Path("taken_files", "methods.txt").write_text("mine")
    for options in (
        ["-o", "<b>.fasta"],
        ["-o", "taken.html"],
        ["--skip", "none"],
        ["--by-population"],
        ["--level", 2],
    ):
        outcome = cli("report", "<b>.fasta", *options)
        assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert Path("taken_files", "methods.txt").read_text() == "mine"
    # An index that names a file elsewhere does not get it removed.
    Path("taken_files", "contents.json").write_text(json.dumps({"report_files": {"../map.tsv": ""}}))
    assert cli("report", "<b>.fasta", "-o", "taken.html", "--skip", ",".join(ALL)).status == 0
    assert Path("map.tsv").exists()


def test_each_estimate_is_that_of_its_own_function():
    sample = co.datasets.load("griffiths-tavare-1994", inheritance="mitochondrial")
    clock = {"mutation_rate": 1e-4, "generation_time": 20}
    found = only(sample, "theta", "tmrca", **clock)
    fit, past = co.mle(sample, **clock, **RUN), co.ancestry(sample, **clock, **RUN)
    theta, tmrca = (section.tables[0].records for section in found.sections[1:])
    assert [row["value"] for row in theta] == [fit.theta, fit.effective_size]
    assert (tmrca[0]["value"], tmrca[0]["high"]) == (past.tmrca_years.mean, past.tmrca_years.interval[1])
    assert "rate was 0.0001 per locus per year, and that a generation took 20 years" in found.methods
    assert f"{fit.theta:.2f} per locus" in found.sections[1].finding


@pytest.mark.parametrize("method", ["mcmc", "mean-field"])
def test_the_tmrca_in_substitutions_is_that_in_years_at_a_rate_of_one(method):
    options = {"method": method, "pool": True, "draws": 2000, "random_seed": 1, "num_threads": 1}
    years = co.ancestry(two(), site_mutation_rate=1, **options).tmrca_years
    row = quantities_of(co.ancestry(two(), **options))[1]
    assert row.unit == "substitutions per site"
    assert row.value == pytest.approx(years.mean, abs=4 * years.sd / 500**0.5)


def test_populations_that_differ_are_analysed_apart_unless_pooled():
    fits = only(two(), "theta").results["theta"].results
    assert {label: fit.n for label, fit in fits.items()} == {"north": 9, "south": 9}
    pooled = only(two(), "theta", "migration", pool=True)
    assert pooled.results["theta"].n == 18
    assert pooled.left_out == {"migration": "The populations were pooled."}


def test_the_ancestor_of_a_grown_population_is_dated_under_growth():
    history = msprime.Demography.isolated_model([1e6], growth_rate=[0.01])
    found = only(co.Sample(simulated(25, history, 8e-6, 1), random_sample=True), "growth", "tmrca")
    assert found.results["growth"].p_value < 0.05
    assert found.results["tmrca"].growth_posterior


def test_a_list_of_haplotypes_gets_only_its_network():
    """Split among populations, it would no longer be noticed."""
    rows = ["A" * 24] + ["A" * site + "G" + "A" * (23 - site) for site in range(0, 24, 2)]
    rows = [row + tail for tail in ("CCCCCCCC", "TTTTTTTT") for row in rows]
    places = [f"place {number // 5}" for number in range(len(rows))]
    found = co.analyse(co.Sample(rows, populations=places), **RUN)
    assert list(found.results) == ["network"]
    assert all("--counts" in reason for reason in found.left_out.values())
    assert found.summary().count("--counts") == 1


def test_dates_in_names_are_asked_about_and_then_used():
    def read(**options):
        return co.read(io.BytesIO(dated_fasta().encode()), inheritance="haploid", **options)

    unsure = only(read(), "theta", "tmrca", site_mutation_rate=0.002)
    assert "--dates names" in unsure.left_out["tmrca"]
    found = only(read(dates="names"), "describe", "tmrca", site_mutation_rate=0.002)
    assert list(found.left_out) == ["neutrality"]
    assert "before the newest sample" in found.sections[-1].finding


def test_a_recombining_locus_has_no_network_or_ancestor():
    [sample] = co.simulate("20 1 -t 20 -r 50 1000", random_seed=1)
    found = only(sample, "network", "theta", "tmrca", inheritance="autosomal", draws=None)
    assert found.results["theta"].method == "spectrum"
    assert [name for name, reason in found.left_out.items() if "recombin" in reason] == ["network", "tmrca"]


def test_check_reports_on_data_that_have_no_gene_tree(cli, here):
    Path("crossed.fasta").write_text(">a\nAA\n>b\nAT\n>c\nTA\n>d\nTT\n")
    assert cli("check", "crossed.fasta", "--inheritance", "autosomal", "--report", "check.html").status == 0
    assert "No gene tree is drawn" in Path("check.html").read_text("utf-8")


def test_several_loci_and_no_variation(tmp_path):
    loci = list(co.simulate("8 3 -t 3", random_seed=1))
    found = only(loci, "describe", "network", "theta", "tmrca")
    assert found.results["theta"].loci == 3
    assert list(found.left_out) == ["network", "tmrca"]
    same = co.analyse(co.Sample(["ACGT" * 30] * 6), **RUN)
    assert same.results["theta"].theta == 0
    assert all("do not vary" in same.left_out[name] for name in ("network", *ESTIMATES[1:]))
    co.report({"loci": found, "same": same}, tmp_path / "both.html")
    assert "Left out. The sequences do not vary" in (tmp_path / "both.html").read_text("utf-8")


def test_a_refusal_lists_its_flags():
    assert co.InputError("a--b: give --pool (--counts FILE), or --pool").flags == ("--pool", "--counts")


def test_a_whole_genome_gets_what_its_spectrum_allows(tmp_path):
    trees = msprime.sim_ancestry(
        8, sequence_length=2e5, recombination_rate=1e-4, population_size=1, random_seed=1
    )
    with open(tmp_path / "genome.vcf", "w") as file:
        msprime.sim_mutations(trees, 2e-4, random_seed=1).write_vcf(file, allow_position_zero=True)
    found = only(
        co.read_tallies(tmp_path / "genome.vcf"), "describe", "theta", "tmrca", "migration", draws=None
    )
    assert found.results["theta"].method == "spectrum"
    assert all("whole genome" in found.left_out[name] for name in ("describe", "tmrca", "migration"))
    co.report(found, tmp_path / "genome.html", files=tmp_path / "files", figure_format="png")
    assert (tmp_path / "files" / "figure_01_theta_spectrum.png").read_bytes().startswith(b"\x89PNG")
