"""Every format but FASTA and tables, the options that pick from them, populations, and writing."""

import contextlib
import gzip
import io
import os
from pathlib import Path

import msprime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coalescent as co
from coalescent.io import writing as writers
from oracles import gene_trees

ROWS = ["ACGTACGTAC", "ACGTACGTAT", "ACCTACGTAT"]
VCF = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\tc\n"


def vcf(*records):
    lines = (
        f"{contig}\t{at}\t.\t{ref}\t{alt}\t.\t.\t.\tGT:DP\t" + "\t".join(calls)
        for contig, at, ref, alt, *calls in map(str.split, records)
    )
    return VCF + "\n".join(lines) + "\n"


# Each holds three sequences with variable sites at 3 and 10.
SAME = {
    "clustal": "CLUSTAL W\n\n\na    ACGTAC\nb    ACGTAC\nc    ACCTAC\n     ** ***\n\n"
    "a    GTAC 10\nb    "
    "GTAT 10\nc    GTAT 10\n     ***\n",
    "relaxed phylip": " 3 10\na_very_long_name ACGTA\nCGTAC\nb ACGTA\nCGTAT\nc\nACCTACGTAT\nremarks\n",
    "strict phylip": "3 10\nname no. 1ACGTA\nb         ACGTA\nc         ACCTA\n\nCG TAC\nCG TAT\nCG TAT\n",
    "nexus": "#nexus\n[a; 'b [c]]begin sets; taxset x=1-2; end;\nBEGIN DATA; DIMENSIONS NTAX=3 NCHAR = 10;\n"
    "format interleave datatype=DNA matchchar=~ missing=N;\nmatrix\n'a; [1]' ACGTA\nb ~~~~~\nc ~~C~~\n\n"
    "'a; [1]' CGTAC\nb ~~~~T [x]\nc ~~~~T\n;\nend;\n",
    "mega": "#MEGA\n!Title a\nlong one;\n!Format DataType=DNA Identical=*;\n"
    "#a_{x} "
    "ACGTA\nCGTAC\n#b_{x}\n*********T [c]\n#c_{y} ACCTA\n#c_{y} CGTAT\n",
    "arlequin": '[Profile]\n Title="#1"\n NbSamples=2\n DataType = DNA # x\n'
    '[Data]\n HaplList={\n h ACGTACGTAC\n}\n SampleName="x"\n'
    " SampleSize=2\n SampleData={\n h 1\n i 1 ACGTACGTAT\n}\n"
    ' SampleName="y"\n SampleSize=1\n SampleData= {\n h 1 ACCTACGTAT }\n',
    "beast 1": '<?xml version="1.0"?><beast><alignment id="x" dataType="nucleotide">'
    + "".join(f'<sequence><taxon idref="t{i}"/>\n{row}\n</sequence>' for i, row in enumerate(ROWS))
    + "</alignment></beast>",
    "beast 2": '<beast><data id="x">'
    + "".join(f'<sequence taxon="t{i}" value="{row}"/>' for i, row in enumerate(ROWS))
    + "</data></beast>",
    "vcf": vcf("m 3 GT G 0 1 0", "m 3 G C,GA 0:1 0:22 1:3", "m 5 A T 0 . 1", "m 10 C T 0/0 1|1 1"),
    "table": "name;population;3;10\na;x;0;0\nb;x;0;1\nc;y;1;1\n",
    "genetree": "0 1 : 0\n0 1 : 10\n0\n1 1: 3 10 0\n",
}
OTHERS = [
    "ms 3 1 -t 1 -I 2 2 1\n1 2 3\n\n//\nsegsites: 2\npositions: 0.3 0.3\n00\n01\n11\n",
    "1 : AC\n1 : AT\n1 : GT\n",
    *(
        path.read_text()
        for path in sorted((Path(__file__).parents[1] / "data" / "reported").iterdir())
        if path.suffix in (".nex", ".vcf", ".xml", ".meg", ".mig", ".u", ".arp", ".phy")
        and path.stat().st_size < 900
    ),
]


def read(text, **options):
    return co.read(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: ("\ufeff\n" + text).replace("\n", "\r\n").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_every_format_gives_the_same_sample(name, save):
    sample = read(save(SAME[name]))
    assert (sample.positions.tolist(), sample.counts.tolist(), sample.summary.pi) == (
        [3, 10],
        [1, 1, 1],
        4 / 3,
    )
    assert list(sample.population_sizes.values()) == [2, 1] * (
        name in ("mega", "arlequin", "table", "genetree")
    )


@settings(max_examples=1500)
@given(st.sampled_from([*SAME.values(), *OTHERS]), st.data())
def test_damage_gives_a_sample_or_an_input_error(text, data):
    pieces = st.sampled_from([*"\n\t ;:=[]{}'\"#/|.,<>0129-é²", "", "9" * 30, "matrix", "//"])
    for _ in range(data.draw(st.integers(1, 3))):
        place = data.draw(st.integers(0, len(text)))
        text = (
            text[:place] + data.draw(pieces) + text[place + data.draw(st.sampled_from([0, 1, 3, 12, 999])) :]
        )
    with contextlib.suppress(co.InputError):
        sample = read(text)
        assert sample.summary.n >= 2
        assert isinstance(sample.notes, tuple)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 4\na ACGT\nb ACG\n", "sequence 2"),
        ("2 4\na ACGT\nb ACGT\n2 4\na ACGT\nb ACGT\n", "several loci"),
        (SAME["nexus"].replace("NTAX=3", "NTAX=4"), "NCHAR"),
        (SAME["nexus"].replace("DNA", "protein"), "protein"),
        (SAME["nexus"][:-12], "cut off"),
        (SAME["nexus"] + "begin traits; matrix\nb 1\nc 2\n;end;", "TRAITS"),
        (SAME["nexus"] + "begin traits; matrix\n'a; [1]' 0.5\nb 1\nc 2\n;end;", "whole number"),
        (SAME["arlequin"].replace("Size=2", "Size=3"), "add up to 2"),
        (SAME["arlequin"].replace("[Data]", "GenotypicData=1"), "genotypes"),
        ('<?xml version="1.0"?><!DOCTYPE b [<!ENTITY a "ACGT">]>' + SAME["beast 2"], "DOCTYPE"),
        (vcf("m 1 A T 0|1 0 0|0"), "mixed ploidy"),
        (vcf("m 1 A T 0 1 0", "m 1 G C 1 0 0"), "position 1"),
        (vcf("m 1 A T 0 2 0"), "line 3.*'b'"),
        (vcf("m 1 A T 0 0"), "2 calls"),
        (vcf("m 1 A T 0/0/1 0 0"), "more than two"),
        (OTHERS[0][:-3], "cut off"),
        ("1 : 2 1 0\n1 : 2 0\n", "not a tree"),
        (gzip.compress(b">a\nAC\n>b\nAT\n")[:-5], "cut off"),
        (b"\x89KAS\r\n\x1a\nabc", "damaged"),
        ("# coalescent table 2\nname,1\na,0\nb,1\n", "version 2"),
    ],
)
def test_refusals_name_their_cause(text, cause):
    with pytest.raises(co.InputError, match=cause):
        read(text)


def test_picking_a_contig_region_replicate_or_ploidy():
    text = vcf("m 1 A T 0|1 0|0 1|1", "m 9 A T 0/1 0|0 0|0", "y 4 C G 0/0 1/1 1/1")
    assert read(text, region="m:1-8").names == ("a_1", "a_2", "b_1", "b_2", "c_1", "c_2")
    assert (read(text, contig="y").n, read(text, contig="y", ploidy=2).n, read(text, contig="y").length) == (
        3,
        6,
        None,
    )
    assert read(SAME["vcf"], length=100).length == 66
    assert (
        read(SAME["beast 2"], region=(2, 5)).positions.tolist(),
        read(SAME["beast 2"], region="2-5").length,
    ) == ([3], 4)
    two = OTHERS[0] + "\n//\nsegsites: 0\n"
    assert (read(two, replicate=1).positions.tolist(), read(two, replicate=2).counts.tolist()) == (
        [0.3, 0.3],
        [3],
    )
    for options in (
        {"replicate": 3},
        {"contig": "m"},
        {"region": "9-1"},
        {"population": "3", "replicate": 1},
    ):
        with pytest.raises(co.InputError):
            read(two, **options)


def test_genetrees_own_files(shared):
    def likelihood(name, **options):
        return co.likelihood(co.read(shared / "peers" / name, **options), 4.8, method="exact").log_likelihood

    assert [likelihood(name) for name in ("gt.tre", "gt_subpop.tre", "gt.seq")] == pytest.approx(
        [-43.855460135143] * 3
    )
    with_bases = likelihood("table1_bases.seq", ancestor=shared / "peers/table1_bases.bas")
    assert [with_bases, likelihood("table1.tre")] == pytest.approx([-10.588526139806] * 2)
    assert co.read(shared / "peers/two_demes.tre").population_sizes == {"0": 3, "1": 3}


@pytest.mark.parametrize("model", ["jc69", "binary"])
def test_a_tree_sequence_is_rooted_at_its_ancestral_states(tmp_path, model):
    trees = msprime.sim_mutations(
        msprime.sim_ancestry(5, sequence_length=1e6, random_seed=1), 3e-6, model=model, random_seed=1
    )
    trees.dump(tmp_path / "one.trees")
    sample = co.read(tmp_path / "one.trees")
    assert (sample.length, sample.positions.tolist()) == (10**6, trees.sites_position.tolist())
    assert (
        list(co.summarise(sample, ["sfs"]).values())
        == trees.allele_frequency_spectrum(polarised=True, span_normalise=False)[1:-1].tolist()
    )
    msprime.sim_ancestry(5, sequence_length=100, recombination_rate=0.1, random_seed=1).dump(
        tmp_path / "many.trees"
    )
    with pytest.raises(co.InputError, match="no recombination"):
        co.read(tmp_path / "many.trees")


def test_a_small_gzip_that_unpacks_past_the_limit(monkeypatch):
    monkeypatch.setattr("coalescent.io.source.MAX_BYTES", 10**6)
    with pytest.raises(co.InputError, match="larger than 1 MB"):
        read(gzip.compress(b"A" * 10**7))


def test_max_missing_and_what_it_would_save(cli):
    fasta = "".join(f">s{i}\n{row}\n" for i, row in enumerate([*ROWS, *ROWS, "????????AC"])).encode()
    assert cli("check", "-", "--json", stdin=fasta).json["saving"] == {
        "max_missing": 0,
        "n": 6,
        "columns": 10,
    }
    assert "--max-missing 0 would keep 6 of 7" in cli("check", "-", stdin=fasta).out
    fit = cli("mle", "-", "--max-missing", 0.5, "--json", stdin=fasta).json
    assert (fit["n"], fit["length"], fit["theta_per_site"]) == (6, 10, fit["theta"] / 10)


@pytest.mark.parametrize(
    "text",
    [
        "a\tx\nb\tx\nc\ty z\n",
        "\ufeffMy map\r\nname;pop\r\na;x\r\nb;x\r\n;\r\nc;y z\r\n",
        'a x\nb  x\nc "y z" 3',
    ],
)
def test_population_maps(text):
    labels = read(vcf("m 1 A T 0|1 0|0 1|1"), population_map=io.BytesIO(text.encode())).population_sizes
    assert labels == {"x": 4, "y z": 2}
    with pytest.raises(co.InputError, match="no population is given for 'c'"):
        read(SAME["clustal"], population_map={"a": "x", "b": "x"})


def test_structure_is_noted_and_populations_are_analysed_apart(cli):
    text = cli("ms", 21, 1, "-t", 3, "-I", 3, 10, 10, 1, 0.05, "-seeds", 1, 1, 1).out.encode()
    assert "--by-population" in cli("mle", "-", stdin=text).err
    apart = cli("mle", "-", "--by-population", "--seed", 1, "--json", stdin=text).json["populations"]
    assert (
        apart["2"]["theta"]
        == cli("mle", "-", "--population", 2, "--seed", 1, "--json", stdin=text).json["theta"]
    )
    assert "1 sequence" in apart["3"]["error"]


@given(gene_trees(most_nodes=8, most_copies=3), st.sampled_from(list(writers.FORMATS)))
def test_writing_then_reading_gives_the_gene_tree_back(tmp_path_factory, sample, format):
    path = tmp_path_factory.mktemp("written") / "sample"
    co.write(sample, path, format)
    back = co.read(path, root=None if format in ("table", "csv") else sample.root)
    assert (back.root, back.summary.pi) == (sample.root, sample.summary.pi)
    assert co.likelihood(back, 2).log_likelihood == pytest.approx(co.likelihood(sample, 2).log_likelihood)


@pytest.mark.parametrize("ending", [".fasta", ".tsv", ".csv"])
@pytest.mark.parametrize("name", ["=1+1", "'q", "Total", "count", 'a,"b";c', "0", "<script>", "pop"])
def test_names_positions_and_length_come_back(tmp_path, ending, name):
    sample = co.Sample(
        ["AC-TAA", "ACGTAC", "TCGTAA", "TCGTAC"],
        names=["x", "y", "z", name],
        populations=["@a", "@a", "b", "b"],
    )
    co.write(sample, tmp_path / f"out{ending}")
    back = co.read(tmp_path / f"out{ending}")
    assert (back.names, back.positions.tolist(), back.length, back.root) == (
        sample.names,
        [1, 6],
        5,
        "unknown",
    )
    assert back.summary.conflicting_pairs == 1
    assert ending == ".fasta" or (
        back.populations == sample.populations and '"=' not in (tmp_path / f"out{ending}").read_text()
    )


def test_convert_spares_its_input_and_leaves_no_half_file(cli, tmp_path, monkeypatch):
    source, target = tmp_path / "in.fasta", tmp_path / "out.tsv"
    source.write_text(">a\nAC\n>b\nAT\n")
    target.write_text("earlier")
    assert cli("convert", source, tmp_path / "." / "in.fasta").status == 2
    assert cli("convert", source, tmp_path / "out.unknown").status == 2

    def full_disk(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_disk)
        outcome = cli("convert", source, target)
    assert (outcome.status, "No space" in outcome.err, target.read_text()) == (1, True, "earlier")
    assert cli("convert", source, target).status == 0
    listing = cli("datasets", tmp_path, "--json").json
    assert [entry["name"] for entry in listing["datasets"] if "source" not in entry] == [
        str(source),
        str(target),
    ]
    assert len(list(tmp_path.iterdir())) == 2
