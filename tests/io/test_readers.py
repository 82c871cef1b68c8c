import csv
import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import coalescent as co
from coalescent.alignments import alignment


def read(text, **options):
    return co.read(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def content(sample):
    return sample.haplotypes.tolist(), sample.counts.tolist()


CAUSES = {
    "unequal_lengths.fasta": ["short_one", "9", "10", "align"],
    "single_sequence.fasta": ["1 sequence", "2"],
    "frequency_only.arp": ["DataType=FREQUENCY", "no DNA sequences"],
    "unphased.vcf": ["unphased heterozygote", "sample b", "position 5"],
    "two_contigs.vcf": ["mt, chrY", "choose"],
    "three_replicates.ms": ["3 replicates", "choose"],
}


def expected_rows(folder):
    with open(folder / "EXPECTED.tsv", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("folder", ["real", "tiny"])
def test_reference_files(shared, cli, folder):
    compared = 0
    for row in expected_rows(shared / folder):
        # Genotypes without phase can be checked, and are refused only where haplotypes are needed.
        command = "tree" if row["file"] == "unphased.vcf" else "check"
        outcome = cli(command, shared / folder / row["file"], "--json")
        if row.get("outcome") == "error":
            assert outcome.status == 2, row["file"]
            assert all(fact in outcome.err for fact in CAUSES[row["file"]]), outcome.err
        else:
            expected = {key: float(row[key]) for key in row.keys() - {"file", "outcome", "cause", "note"}}
            assert {key: outcome.json[key] for key in expected} == pytest.approx(expected, abs=1e-6)
            compared += 1
    assert compared >= 11


@pytest.mark.parametrize(
    "text",
    [
        ">a one\nACGTA\n>b\nACGTC\n>c\nTCGTC\n",
        "\ufeff>a one\r\nacgta\r\n>b\r\nACG\r\n\r\nTC\r\n>c\r\nTCGTC",
        "\n\n  > a one \rAC GU\tA\r  >b\r....C\r>c\rT...C\r",
    ],
)
def test_fasta_as_saved(text):
    sample = read(text)
    assert content(sample) == ([[0, 0], [0, 1], [3, 1]], [1, 1, 1])
    assert (sample.names, sample.positions.tolist()) == (("a one", "b", "c"), [1, 5])
    assert (sample.length, sample.root) == (5, "unknown")


def test_complete_deletion_keeps_positions_and_is_noted():
    sample = read(">a\nA-CANA\n>a\nAACRAG\n>b\nACC?AG\n")
    assert (sample.length, sample.positions.tolist(), sample.counts.tolist()) == (3, [6], [1, 2])
    assert "same name" in sample.notes[0]
    assert "Dropped 3 of 6 columns" in sample.notes[1]
    assert "1 of those varied" in sample.notes[1]


@pytest.mark.parametrize(
    ("text", "positions"),
    [
        ("0 0 4\n1 0 2\n1 1 1\n", [1, 2]),
        ("  0   0  4 \n\n  1   0  2\n  1   1  1", [1, 2]),
        ("Table 1\nA\t0\t0\t4\nB\t1\t0\t2\nC\t1\t1\t1\n", [1, 2]),
        ("\ufeffSurvey, 2020;;;\r\n;;;\r\nhap;7;30;N\r\nA;0;0;4\r\nB;1;0;2\r\nC;1;1;1\r\n;;;\r\n", [7, 30]),
        ("Survey;;;\nA;0,0;0,0;4,0\nB;1,0;0,0;2,0\nC;1,0;1,0;1,0\n", [1, 2]),
        ('"name","1","2","Count",\n"A; x","0","0","4",\n"B, y",1,0,2,\n"C; z",1,1,1,\n', [1, 2]),
        ("freq,s1,s2\n4,FALSE,FALSE\n2,TRUE,FALSE\n1,TRUE,TRUE\n", [1, 2]),
        ("id,5,9,n\n1,0,0,4\n2,1,0,2\n3,1,1,1\n4,0,1,0\n", [5, 9]),
        (",0,1,count\n0,0,0,4\n1,1,0,2\n2,1,1,1\n", [0, 1]),
        ('"5" "9" "count"\n"1" 0 0 4\n"2" 1 0 2\n"3" 1 1 1\n', [5, 9]),
        ("# 5 9 count\n0.0e+00 0.0e+00 4.0e+00\n1.0e+00 0.0e+00 2.0e+00\n1.0e+00 1.0e+00 1.0e+00\n", [5, 9]),
        (",,name,5,9,count\n,,A,0,0,4\n,,B,1,0,2\n,,C,1,1,1\n", [5, 9]),
        ("? 0 NA 0 4\n1 1 0 0 2\n0 1 1 1 1\n", [2, 4]),
        ("name,1,2\n" + "a,0,0\n" * 4 + "b,1,0\n" * 2 + "c,1,1\n", [1, 2]),
    ],
)
def test_tables_as_saved(text, positions):
    sample = read(text)
    assert content(sample) == ([[0, 0], [1, 0], [1, 1]], [4, 2, 1])
    assert (sample.positions.tolist(), sample.root, sample.length) == (positions, "zeros", None)


def test_a_table_of_one_site_and_its_guessed_counts():
    sample = read("1 2\n0 3\n")
    assert content(sample) == ([[1], [0]], [2, 3])
    assert "read as the count" in sample.notes[0]


def test_positions_from_one_are_a_header():
    assert content(read("1 2 3\n0 0 1\n1 1 0\n")) == ([[0, 0, 1], [1, 1, 0]], [1, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("Dear colleague,\nthe data follow.\n", "neither FASTA"),
        (">a\nACGT\n>short\nACG\n>c\nACGT\n", "'short' has 3 columns, but the others have 4; align"),
        (">a\nACGT\n", "only 1 sequence; at least 2"),
        (">a\n>b\n", "sequences are empty"),
        (">a\nACGT\n>b\nACET\n", "'b' has 'E' in column 3"),
        (">a\nACGT\n>b\nAC–T\n", "'b' has '–' in column 3"),
        (">a\nA.\n>b\nAC\n", "first sequence has '.' in column 2"),
        ("a\nAC\n>b\nAC\n>c\nAC\n", "line 1 .* before the first '>'"),
        (">a\nAC\n>b\nAC\n".encode("utf-16"), "not UTF-8"),
        (">a\nAC\n>b\nAC\n".encode("utf-16-le"), "not UTF-8"),
        (">a\nAC\n>é\nAC\n".encode("latin-1"), "line 3 is not UTF-8"),
        ("0 1 1\n2 0 1\n1 1 0\n", "line 2, column 1 holds '2'.*Dosages"),
        ("a,0,o,1,1\nb,0,1,1,0\nc,1,1,0,0\n", "line 1, column 3 holds 'o'"),
        ("0,0,1\nO,1,1\n1,1,0\n", "line 2, column 1 holds 'O'"),
        ("a,0,,1\nb,0,1,1\n", "line 1, column 3 is empty"),
        ("0 1 1\n0 1 1 0\n1 1 0 0\n", "line 2 .* has 4 cells, but line 1 has 3"),
        ("0 1\n1 1\nSource: a colleague\n", "line 3"),
        ("a,1,0,2\nb,0,1,3\nTotal,1,1,5\n", "line 3 is a row of totals"),
        ("5;n\n1;1.200\n0;3\n", "line 2 has the count '1.200'"),
        ("5,freq\n1,0.25\n0,0.75\n", "line 2 has the count '0.25'"),
        ("5,n,count\n1,2,2\n0,3,3\n", "both headed as counts"),
        ("5,5\n1,0\n0,1\n", "same position: 5"),
        ("0,1,2\n1,0,0\n0,1,1\n", "line 1 could be a header"),
        ("0110 2\n0011 1\n0000 1\n", "line 2, column 1 holds '0011'"),
        ("1 2000000000\n0 2\n", "from 0 to 1,000,000,000"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(co.InputError, match=message):
        read(text)


def test_sources(tmp_path, monkeypatch):
    path = tmp_path / "sample.nex"
    path.write_text("1 2\n0 3\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert co.read(path).n == co.read(str(path)).n == co.read("-").n == 5
    for source, message in [
        (tmp_path, "cannot be read"),
        (tmp_path / "x", "x: cannot"),
        (io.StringIO(), "binary"),
    ]:
        with pytest.raises(co.InputError, match=message):
            co.read(source)


def test_limits(tmp_path, monkeypatch):
    class Endless:
        def read(self, size):
            return b"A" * size

    monkeypatch.setattr("coalescent.io.source.MAX_BYTES", 10**6)
    monkeypatch.setattr(alignment, "MAX_ROWS", 5)
    (tmp_path / "big").write_bytes(b"A" * (10**6 + 1))
    for source in (tmp_path / "big", Endless()):
        with pytest.raises(co.InputError, match="larger than 1 MB"):
            co.read(source)
    for row in (">a\nA\n", "0 1\n"):
        assert read(row * 5).n == 5
        with pytest.raises(co.InputError, match="more than 5 rows"):
            read(row * 6)


@given(
    st.integers(1, 5).flatmap(
        lambda width: st.lists(
            st.tuples(st.lists(st.integers(0, 1), min_size=width, max_size=width), st.integers(2, 99)),
            min_size=1,
        )
    ),
    st.sampled_from("\t;, "),
    st.booleans(),
    st.booleans(),
)
def test_a_written_table_is_read_back(rows, separator, named, headed):
    lines = [[f"h{index}"] * named + [*cells, count] for index, (cells, count) in enumerate(rows)]
    header = ["name"] * named + [*range(1, len(rows[0][0]) + 1), "count"]
    text = "\n".join(separator.join(map(str, line)) for line in [header] * headed + lines)
    assert content(read(text)) == content(co.Sample(*zip(*rows, strict=True)))


@given(
    st.lists(st.sampled_from([*'001122\n\n\n,,; \t">.-?#ACN\r\x85é', "count", "name", "1e999"])).map("".join)
)
def test_any_text_gives_a_sample_or_an_input_error(text):
    try:
        sample = read(text, conflicts="split")
    except co.InputError:
        return
    assert sample.gene_tree.n == sample.summary.n >= 2
