import csv
import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest

import coalescent as co
from coalescent.descriptive.structure import measure_structure
from coalescent.output.figures import figure_of, rendered
from coalescent.output.plots.pictures import pictures
from coalescent.output.spreadsheets import as_csv

QUICK = {"simulations": 200, "permutations": 200, "random_seed": 1}
KEYS = "n haplotypes haplotype_diversity segregating_sites pi tajimas_d tajimas_d_p fus_fs fus_fs_p r2 r2_p"


@pytest.fixture
def places(five_places, tmp_path):
    path = tmp_path / "places.tsv"
    path.write_text("".join(f"{name}\t{name[0]}\n" for name in five_places.names))
    return path


def test_the_command_gives_what_the_function_does(cli, five_places, five_places_file, places, tmp_path):
    options = ["--population-map", places, "--seed", 1, "--simulations", 200, "--permutations", 200]
    found = cli("describe", five_places_file, *options, "--json", "--tables", tmp_path / "t").json
    result = co.describe(five_places, **QUICK)
    assert found == json.loads(result.to_json())
    assert all(
        row[key] is not None for row in [found["all"], *found["populations"].values()] for key in KEYS.split()
    )
    assert result.tables.keys() == {"diversity", "mismatch", "amova", "pairs"}
    for name, table in result.tables.items():
        written = pd.read_csv(tmp_path / f"t.{name}.csv").dropna(axis=1, how="all")
        pd.testing.assert_frame_equal(
            written, pd.DataFrame(table.records()).dropna(axis=1, how="all"), check_dtype=False
        )
    text = cli("describe", five_places_file, *options).out
    assert all(words in text for words in ("Φ_ST = 0.1775", "lower", "each row's n and S", "Holm"))


def test_a_seed_gives_the_same_on_any_threads_and_another_seed_does_not(five_places):
    one, two, other = (
        co.describe(five_places, simulations=900, permutations=1700, random_seed=seed, num_threads=threads)
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    )
    assert one.to_json() == two.to_json()
    assert one.pairs != other.pairs


def test_describing_runs_no_parsimony(five_places_file, cli, monkeypatch):
    monkeypatch.setattr(co.Sample, "_treated", property(lambda _: pytest.fail("parsimony ran")))
    for command in ("check", "describe", "network"):
        assert cli(command, five_places_file).status == 0


def test_check_and_describe_agree(cli, five_places_file, places):
    checked, found = (
        cli(name, five_places_file, "--population-map", places, "--json").json
        for name in ("check", "describe")
    )
    assert [checked[key] for key in ("pi", "thetaW", "D")] == [
        found["all"][key] for key in ("pi", "theta_w", "tajimas_d")
    ]
    assert checked["structure"]["phi_st"] == found["phi_st"]


def test_what_is_undefined_is_missing():
    sample = co.Sample(["AA", "AA", "AC", "TC", "GC"], [4, 4, 2, 1, 1], populations="abccd")
    found = co.describe(sample, **QUICK).to_dict()
    same, few, single = (found["populations"][label] for label in "acd")
    assert (same["pi"], same["haplotype_diversity"], few["segregating_sites"]) == (0, 0, 1)
    assert {row[key] for row in (same, few, single) for key in KEYS.split()[5:]} == {None}
    assert [
        single[key] for key in ("n", "haplotypes", "private_haplotypes", "pi", "haplotype_diversity")
    ] == [1, 1, 1, None, None]
    assert [found["pairs"][0][key] for key in ("phi_st", "phi_st_p", "f_st", "d_xy")] == [None, None, None, 0]
    assert (found["pairs"][2]["d_a"], found["all"]["fay_wu_h"]) == (None, None)


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("AA", None),
        ("AC", None),
        ("AC", "xy"),
        ("AAAA", "xxyy"),
        ("AACC", "xxxx"),
        (["AN", "NC", "CN", "NN"], "xxyy"),
        ("ANCN", "xyxy"),
    ],
)
def test_degenerate_samples_give_text_and_pictures(rows, labels):
    result = co.describe(co.Sample(list(rows), populations=labels), groups={"x": "g", "y": "h"}, **QUICK)
    assert "nan" not in str(result)
    assert json.loads(result.to_json())["all"]["n"] == len(rows)
    assert rendered(figure_of({"": result}), "svg")


def test_missing_values_do_not_bias_the_figures():
    rng, ratios = np.random.default_rng(1), []
    for sample in co.simulate("40 -t 15 -I 2 20 20 1", 60, random_seed=1):
        cells = np.array(list("AT"))[sample.haplotypes[sample.row_haplotypes]]
        gappy = np.where(rng.random(cells.shape) < 0.2, "N", cells)
        results = [
            co.describe(
                co.Sample(["".join(row) for row in each], populations=sample.populations),
                simulations=0,
                permutations=0,
            )
            for each in (cells, gappy)
        ]
        full, partial = (
            np.array([each.all.pi, each.all.theta_w, each.pairs[0].d_xy, 1 - each.phi_st]) for each in results
        )
        ratios.append(partial / full)
    assert np.all(np.abs(np.mean(ratios, axis=0) - 1) < 4 * np.std(ratios, axis=0) / math.sqrt(60))
    assert "pair by pair" in str(results[1])


def test_several_loci_give_each_and_their_means(cli, tmp_path):
    loci = list(co.simulate("20 -t 40 -I 2 10 10 20 -G 12", 12, random_seed=1))
    result = co.describe(loci, simulations=2000, permutations=500, random_seed=1)
    each = list(result.loci.values())
    assert result.all.pi == pytest.approx(np.mean([sample.summary.pi for sample in loci]))
    assert result.populations["2"].tajimas_d == pytest.approx(
        np.mean([locus.populations["2"].tajimas_d for locus in each])
    )
    among, within = np.sum([[level.variance for level in locus.amova] for locus in each], axis=0)
    assert result.phi_st == result.pairs[0].phi_st == pytest.approx(among / (among + within))
    # Twelve loci show the growth that a typical one does not.
    assert (
        result.populations["1"].tajimas_d_p
        < 0.01
        < np.median([locus.populations["1"].tajimas_d_p for locus in each])
    )
    assert len(result.records()) == 13 * 3
    assert list(pictures(result)) == ["diversity", "phi_st", "loci"]
    files = [tmp_path / "one.fasta", tmp_path / "two.fasta"]
    for sample, file in zip(loci, files, strict=False):
        co.write(sample, file)
    assert len(cli("describe", *files, "--json").json["loci"]) == 2


def test_the_test_of_a_mean_over_loci_has_its_nominal_size():
    loci = list(co.simulate("12 -t 6", 450, random_seed=2))
    rows = [
        co.describe(loci[start : start + 3], simulations=200, random_seed=start).all
        for start in range(0, 450, 3)
    ]
    for name in ("tajimas_d_p", "fus_fs_p"):
        assert abs(np.mean([getattr(row, name) <= 0.2 for row in rows]) - 0.2) < 3 * math.sqrt(0.16 / 150)


def test_labels_stay_text(tmp_path):
    labels = ["=1+1", "$\\bad{$", "all", "_x"]
    result = co.describe(co.Sample(list("AACCGGAT"), populations=np.repeat(labels, 2).tolist()), **QUICK)
    assert list(result.populations) == labels
    assert [row["n"] for row in result.records()] == [8, 2, 2, 2, 2]
    co.report(result, tmp_path / "report.html")
    assert next(csv.DictReader(as_csv({"": result.tables["pairs"]}).splitlines()))["first"] == "'=1+1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": {"A": "x"}}, "no group is given for 'B'"),
        ({"groups": ["A"]}, "dictionary"),
        ({"growth": -1}, "growth must be"),
        ({"growth": math.nan}, "growth must be"),
        ({"simulations": -1}, "simulations must be"),
        ({"permutations": 1e12}, "permutations must be"),
        ({"data": "file.fasta"}, "needs a Sample"),
        ({"data": []}, "needs a Sample"),
        ({"data": co.Sample(["A", "C"], [10**6, 1])}, "at most 50,000 sequences"),
    ],
)
def test_bad_input_is_refused(five_places, options, cause):
    with pytest.raises(co.InputError, match=cause):
        co.describe(**{"data": five_places} | options)


def test_recombination_withholds_the_p_values_that_it_would_make_too_small():
    sample, single_tree = (co.simulate(f"40 -t 30 {flags}", random_seed=1)[0] for flags in ("-r 20 1000", ""))
    result = co.describe(sample, **QUICK)
    assert np.isnan([result.all.fus_fs_p, result.all.raggedness_p]).all()
    assert np.isfinite([result.all.fus_fs, result.all.tajimas_d_p, result.all.r2_p]).all()
    assert "--non-recombining" in result.notes[0]
    assert math.isnan(co.describe([single_tree, sample], **QUICK).all.fus_fs_p)
    assert co.describe(sample.with_options(recombining=False), **QUICK).all.fus_fs_p > 0
    assert co.describe(single_tree.with_options(inheritance="autosomal"), **QUICK).all.fus_fs_p > 0


def genotypes(cells, path, separator, labels):
    """Reads rows 2i and 2i + 1 back as individual i of a VCF. Without phase, 0 is written first."""
    names = [f"i{number}" for number in range(len(cells) // 2)]
    lines = [
        "##fileformat=VCFv4.2",
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names]),
    ]
    for site, column in enumerate(cells.T.astype(str), 1):
        calls = [separator.join(sorted(pair) if separator == "/" else pair) for pair in column.reshape(-1, 2)]
        lines.append("\t".join([f"1\t{site}\t.\tA\tC\t.\t.\t.\tGT", *calls]))
    path.write_text("\n".join(lines) + "\n")
    return co.read(path, population_map=dict(zip(names, labels, strict=True)))


def test_unphased_genotypes_give_what_needs_no_phase(tmp_path, cli):
    sample = co.simulate("24 -t 8 -I 2 10 14 1", random_seed=1)[0]
    cells, labels = sample.haplotypes[sample.row_haplotypes], sample.populations[::2]
    phased, unphased = (
        co.describe(genotypes(cells, tmp_path / "g.vcf", mark, labels), **QUICK) for mark in "|/"
    )
    for name in ("n", "segregating_sites", "pi", "theta_w", "tajimas_d", "fu_li_d_star", "fu_li_f_star"):
        assert getattr(unphased.populations["2"], name) == pytest.approx(
            getattr(phased.populations["2"], name)
        )
    assert (unphased.phi_st, unphased.pairs[0].d_xy) == pytest.approx((phased.phi_st, phased.pairs[0].d_xy))
    found = unphased.to_dict()
    assert {
        found["all"][name] for name in ("haplotypes", "haplotype_diversity", "fus_fs", "r2", "raggedness")
    } == {None}
    assert found["mismatch"] is found["pairs"][0]["f_st"] is found["pairs"][0]["f_st_p"] is None
    assert [cli(command, tmp_path / "g.vcf").status for command in ("check", "describe", "network")] == [
        0,
        0,
        2,
    ]


def test_unphased_individuals_are_permuted_whole(tmp_path):
    sample = co.simulate("12 -t 8 -I 2 6 6 2", random_seed=3)[0]
    cells = sample.haplotypes[sample.row_haplotypes]
    every = [
        genotypes(cells, tmp_path / "g.vcf", "/", labels)
        for labels in sorted(set(itertools.permutations("xxxyyy")))
    ]
    values = np.array([co.describe(each, simulations=0, permutations=0).phi_st for each in every])
    exact = np.mean(values >= values[0] - 1e-9)
    result = co.describe(every[0], simulations=0, permutations=40_000, random_seed=1)
    assert [result.phi_st_p, result.pairs[0].phi_st_p] == pytest.approx([exact] * 2, abs=0.01)
    assert measure_structure(every[0]).p == pytest.approx(exact, abs=0.01 if exact < 0.15 else 0.13)


def test_groups_come_from_the_population_map(cli, five_places, five_places_file, tmp_path):
    lines = [f"{name},{name[0]},{'west' if name[0] in 'AB' else 'east'}\n" for name in five_places.names]
    (tmp_path / "map.csv").write_text("".join(["name,population,group\n", *lines]))
    found = cli("describe", five_places_file, "--population-map", tmp_path / "map.csv", "--json").json
    assert [level["phi"] for level in found["amova_groups"]] == pytest.approx(
        [-0.0637415, 0.2070495, 0.1565056]
    )
