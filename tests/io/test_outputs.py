"""No result takes the place of sequence data."""

import gzip
from pathlib import Path

import pytest

import coalescent as co
from coalescent.io.outputs import protect_data

REPORTED = Path(__file__).parents[1] / "data" / "reported"


def test_every_file_of_data_is_protected_even_if_it_cannot_be_read(tmp_path):
    contents = [
        path.read_bytes()
        for path in REPORTED.iterdir()
        if path.suffix
        in (".fasta", ".nex", ".vcf", ".gz", ".xml", ".meg", ".mig", ".u", ".arp", ".phy", ".trees")
    ]
    contents += [b"a,0,1\nb,1,1\n", gzip.compress(b">a\nAC\n>b\nA\n"), ">a\nAC\n".encode("utf-16")]
    for content in contents:
        (tmp_path / "out").write_bytes(content)
        with pytest.raises(co.InputError, match="--force"):
            protect_data(tmp_path / "out", force=False)
        protect_data(tmp_path / "out", force=True)


def test_results_and_files_of_the_same_format_may_be_replaced(tmp_path, cli):
    results = [
        b"theta,log_likelihood\n1,-3.5\n2,-3.1\n",
        b"state\tchain\ttheta\n0\t1\t2.5\n1\t1\t2.6\n",
        b'<?xml version="1.0"?>\n<svg\n></svg>',
        b"<!DOCTYPE html>\n<p\n>",
        b"\x89PNG\n>x\n",
        b"((a:1,b:1):1,c:2);\n",
        b"#NEXUS\nbegin taxa; end; begin trees; end;",
        b"",
        b">earlier\nAC\n>output\nAT\n",
    ]
    path, sample = tmp_path / "out.fasta", co.Sample(["ARC-", "AACT"])
    for content in results:
        path.write_bytes(content)
        co.write(sample, path)
        assert path.read_text() == ">1\nARC-\n>2\nAACT\n"
    assert cli("convert", "wakeley-2009", path, "--to", "csv").status == 2
    assert cli("convert", "wakeley-2009", path, "--to", "csv", "--force").status == 0
