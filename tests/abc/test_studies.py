"""The example studies, and the files that the first release wrote."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coalescent as co
from coalescent import abc

RELEASED = Path(__file__).with_name("released")


def test_a_released_table_and_study_open_whole(cli, tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    table, frame = abc.Study(tmp_path / "study.toml").table(), pd.read_parquet(RELEASED / "table")
    frame = frame.sort_values(["model", "row"])
    assert table.counts == {"line": 120, "graph": 120}
    assert [*table.parameters, *table.statistics] == list(frame.columns[2:])
    for name in frame.columns[2:]:
        np.testing.assert_array_equal(table[name], frame[name])
    found = cli("abc", "run", tmp_path / "study.toml", "--json").json
    # The release printed these.
    assert found["choice"]["probabilities"]["line"] == pytest.approx(0.7575254564154928)
    assert found["posteriors"]["line"]["interval"]["gap"] == pytest.approx(
        [0.00862346408090, 0.78277266904353]
    )
    assert found["posteriors"]["graph"]["mean"] == pytest.approx(
        {"T": 3610.808141620597, "N": 1327.5146778004337}
    )
    assert found["validation"]["error"]["theta"] == pytest.approx(0.4213467109705588)
    (tmp_path / "table/part-000001.parquet").unlink()
    finished = abc.Study(tmp_path / "study.toml").simulate()
    np.testing.assert_array_equal(finished["pi"][120:], table["pi"][120:])


def write_loci(folder, lines):
    """A FASTA file for each line of ms, whose θ is 0.01 a site, and a map of three populations."""
    folder.mkdir()
    for number, (line, length) in enumerate(lines, 1):
        sample = co.simulate(line, random_seed=number)[0]
        rows = np.where(sample.haplotypes[sample.row_haplotypes], "G", "A")
        labels = sample.populations or "1" * sample.n
        records = [f">p{labels[i]}_{i}\n{''.join(row).ljust(length, 'C')}\n" for i, row in enumerate(rows)]
        (folder / f"locus{number}.fasta").write_text("".join(records))
    homes = {"1": "east", "2": 'we"st', "3": "far"}
    (folder / "map.tsv").write_text(
        "".join(f"p{p}_{i}\t{home}\n" for p, home in homes.items() for i in range(40))
    )


def shorten(file, rows):
    lines = file.read_text("utf-8").splitlines()
    file.write_text(
        "\n".join(f"simulations = {rows}" if x.startswith("simulations") else x for x in lines), "utf-8"
    )


def test_isolation_with_migration_on_many_unequal_loci(cli, tmp_path):
    model = "-t {0} -r {0} 1000 -I 3 {1} 6 2 -n 2 0.25 -ej 1 2 1 -ej 2 3 1"
    sizes = [(400 + 200 * (i % 2), 6 + i % 3) for i in range(12)]
    write_loci(
        tmp_path / "loci [1]", [(f"{n + 8} {model.format(length / 100, n)}", length) for length, n in sizes]
    )
    data = ["--data", f"{tmp_path}/loci [[]1]/*.fasta", "--population-map", tmp_path / "loci [1]/map.tsv"]
    start = ["abc", "example", tmp_path / "study", "--study", "migration", *data]
    assert "--populations" in cli(*start).err
    file = Path(cli(*start, "--populations", 'east,we"st').out.strip())
    shorten(file, 12_000)
    lines = abc.Study(file).models["migration"].simulator.lines
    assert [line.split()[:3] for line in lines[9:11]] == [["{12}", "-t", "{1.2}"], ["{13}", "-t", "{0.8}"]]
    found = cli("abc", "run", file, "--json", "--replicates", 4).json
    assert found["choice"]["probabilities"]["isolation"] > 0.8
    posterior = found["posteriors"]["isolation"]
    for name, truth in {"theta_1": 5, "theta_2": 1.25, "T": 5}.items():
        assert posterior["interval"][name][0] < truth < posterior["interval"][name][1]
        assert posterior["median"][name] == pytest.approx(truth, rel=0.5)
    assert found["goodness_of_fit"]["p_value"] > 0.05
    assert min(found["predictive"]["p_values"].values()) > 0.01


@pytest.mark.parametrize(
    ("study", "flags"), [("growth", "-t 60 -eN 0.05 0.01"), ("bottleneck", "-t 30 -eN 0.1 0.001")]
)
def test_one_population_studies_find_their_history(cli, tmp_path, study, flags):
    write_loci(tmp_path / "loci", [(f"30 {flags}", 600)])
    file = abc.example(
        tmp_path, study, tmp_path / "loci/locus1.fasta", mask=[599], inheritance="mitochondrial"
    )
    assert "-r " not in file.read_text("utf-8")
    shorten(file, 20_000)
    done = cli("abc", "run", file, "--no-save", "--replicates", 4, "--csv", tmp_path / "out.csv")
    assert f"Goodness of fit of {study}" in done.out
    assert "prior's bounds" in done.out
    assert f"ss={co.read(tmp_path / 'loci/locus1.fasta').num_sites}" in done.out
    assert "Predictive check" in set(pd.read_csv(tmp_path / "out.csv").part)


def test_a_model_that_does_not_fit_is_named(cli, tmp_path):
    observed = json.dumps({"pi": 4.0, "ss": 40, "D": -2.5}).replace(":", " =")
    (tmp_path / "study.toml").write_text(
        'simulations = 20000\nseed = 1\n[models.still]\nms = "20 -t {theta}"\n'
        f'priors = {{ theta = "uniform(0, 12)" }}\n[observed]\nstatistics = {observed}\n'
    )
    done = cli("abc", "run", tmp_path / "study.toml", "--no-save", "--replicates", 2, "--extrapolate")
    assert "unlike the simulations of still" in done.err
    assert "does not reproduce the observed D" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--study", "growth"], "--data"),
        (["--study", "growth", "--data", "none*.fasta"], "no file matches"),
        (["--data", "x.fasta"], "its own data"),
    ],
)
def test_bad_examples_write_nothing(cli, tmp_path, arguments, message):
    assert message in cli("abc", "example", tmp_path / "new", *arguments).err
    assert not (tmp_path / "new").exists()


def test_no_output_replaces_sequence_data(cli, tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    study, prior, fasta = tmp_path / "study.toml", tmp_path / "prior.txt", ">a\nACGT\n>b\nACGA\n"
    (tmp_path / "data.txt").write_text("3 7 2 2\n")
    regression = [
        "reg",
        "-p",
        prior,
        "-d",
        tmp_path / "data.txt",
        "-P",
        1,
        "-S",
        4,
        "-t",
        0.5,
        "-b",
        tmp_path / "out",
    ]
    for name, command in [
        ("prior.txt", ["abc", "export", study, prior]),
        ("draws.line.tsv", ["abc", "fit", study, "--samples", tmp_path / "draws"]),
        ("out.0.post.gz", regression),
    ]:
        (tmp_path / name).write_text(fasta)
        assert "--force" in cli(*command).err
        assert (tmp_path / name).read_text() == fasta
        assert cli(*command, "--force").status == cli(*command).status == 0
