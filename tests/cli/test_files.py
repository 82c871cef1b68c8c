"""What an output may replace."""

import stat

import pytest

import coalescent as co

FASTA = ">a\nACGT\n>b\nACGT\n>c\nACGA\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.fasta", "b.fasta"):
        (tmp_path / name).write_text(FASTA)
    return tmp_path


@pytest.mark.parametrize(
    "option", ["--csv", "--report", "--newick", "--nexus", "--tskit", "--trace", "--summary-tree"]
)
def test_sequence_data_are_replaced_only_by_force(cli, folder, option):
    refused = cli("ancestry", option, "a.fasta", "b.fasta")
    assert (refused.status, "--force" in refused.err) == (2, True)
    assert (folder / "a.fasta").read_text() == FASTA
    assert cli("ancestry", option, "a.fasta", "b.fasta", "--force").status == 0
    assert (folder / "a.fasta").read_bytes() != FASTA.encode()
    assert cli("ancestry", option, "a.fasta", "b.fasta").status == 0


@pytest.mark.parametrize("command", ["check", "tree", "mle", "posterior", "count", "describe"])
def test_a_command_replaces_its_own_table(cli, folder, command):
    assert [cli(command, "a.fasta", "--csv", "out.csv").status for _ in range(2)] == [0, 0]


def test_python_protects_data_too(folder):
    fit = co.mle(co.read("b.fasta"))
    for write in (lambda: co.report(fit, "a.fasta"), lambda: co.mle(co.read("b.fasta"), trace="a.fasta")):
        with pytest.raises(co.InputError, match="force=True"):
            write()
    assert (folder / "a.fasta").read_text() == FASTA


def test_a_replaced_file_keeps_its_mode_and_a_read_only_one_is_refused(cli, folder):
    (table := folder / "out.csv").touch()
    table.chmod(0o640)
    assert cli("mle", "a.fasta", "--csv", table).status == 0
    assert stat.S_IMODE(table.stat().st_mode) == 0o640
    table.chmod(0o444)
    before = table.read_text()
    assert "read-only" in cli("check", "a.fasta", "--csv", table, "--force").err
    assert table.read_text() == before
