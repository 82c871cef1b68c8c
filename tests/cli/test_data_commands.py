import numpy as np
import pytest

import coalescent as co


@pytest.fixture
def conflicting(tmp_path):
    path = tmp_path / "locus.fasta"
    path.write_text(">a\nAAAA-\n>b\nACAAA\n>c\nCAAGA\n>d\nCCATA\n")
    return path


def test_check_reports_conflicts_without_refusing(cli, conflicting):
    outcome = cli("check", conflicting, "--conflicts", "error")
    assert outcome.status == 0
    assert "1 (at 1, 2)" in outcome.out
    assert "1 (at 4)" in outcome.out
    assert "will refuse" in outcome.out
    assert "note: Dropped 1 of 5 columns" in outcome.err


def test_check_takes_the_data_options(cli, conflicting):
    found = cli("check", conflicting, "--mask", "3-4", "--mask", "5", "--root", "d", "--json").json
    assert (found["n"], found["length"], found["masked_columns"], found["dropped_columns"]) == (3, 2, 3, 0)
    assert (found["conflicting_pairs"], found["fits_infinite_sites"]) == (0, False)
    assert "conflict with this root" in cli("check", conflicting, "--mask", "4", "--root", "d").out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["wakeley"], "no such file, nor a bundled data set"),
        (["wakeley-2009", "--mask", "4-2"], "'4-2' is not a position"),
        (["wakeley-2009", "--mask", "1-99999999999"], "limit"),
        (["wakeley-2009", "--root", "H9"], "no row is named 'H9'"),
    ],
)
def test_bad_arguments(cli, args, message):
    outcome = cli("check", *args)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def test_a_file_comes_before_a_bundled_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("check", "wakeley-2009", "--json").json["n"] == 5
    (tmp_path / "wakeley-2009").write_text("0 4\n1 4\n")
    assert cli("check", "wakeley-2009", "--json").json["n"] == 8


def test_datasets_are_listed_with_sizes_and_sources(cli):
    listed = cli("datasets", "--json").json["datasets"]
    sizes = [(entry["name"], entry["n"], entry["haplotypes"], entry["sites"]) for entry in listed]
    assert [n for _, n, _, _ in sizes[2:]] == [20, 100, 1000, 40]
    assert sizes[:2] == [("griffiths-tavare-1994", 55, 14, 18), ("wakeley-2009", 5, 4, 4)]
    assert "Statistical Science 9:307" in cli("datasets").out
    assert {co.datasets.load(name).notes for name in co.datasets.names()} == {()}
    with pytest.raises(co.InputError, match="wakeley-2009"):
        co.datasets.load("ward")


@pytest.mark.parametrize(
    ("name", "file"), [("griffiths-tavare-1994", "gt.dat"), ("wakeley-2009", "table1.dat")]
)
def test_datasets_match_the_copies_of_other_programs(shared, name, file):
    ours, theirs = co.datasets.load(name), np.loadtxt(shared / "peers" / file)
    assert np.array_equal(np.column_stack([ours.haplotypes, ours.counts]), theirs)
