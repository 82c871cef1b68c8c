"""Files and folders of several loci, and what NEXUS, MEGA and BEAST files say beside their sequences."""

import io

import pytest

import coalescent as co


def stream(text):
    return io.BytesIO(text.encode())


def shapes(loci):
    return [(each.population_sizes, each.length, each.num_sites) for each in loci]


MIGRATE = "2 2 title\n# remark\n4 6\n2 1 Up stream\n{}1 2 Down\n{}".format(
    "a         ACGT\nb         AC\nGA\na         AAAAAA\n",
    "c         ACGT\nc         AAAAAC\nd         AAAACC\n",
)
IMA = (
    "1 2 three\n# remark\n2\nup down\n(0,1)2\n3\none 2 1 4 I 1 1e-8\na         ACGT\nb         ACGA\nc    "
    "     ACGT\nstr 1 1 1 S1 1\na         12\nb         13\n"
    "two 1 2 6 J1 0.75\na         9 AAAAAA\nc         9 AAAAAC\nd         8 AAAACC\n"
)


def test_migrate_and_ima_files_give_every_locus():
    expected = [({"Up stream": 2, "Down": 1}, 4, 1), ({"Up stream": 1, "Down": 2}, 6, 2)]
    assert shapes(co.read_loci(stream(MIGRATE))) == expected
    loci = co.read_loci(stream(IMA))
    assert shapes(loci) == [({"up": 2, "down": 1}, 4, 1), ({"up": 1, "down": 2}, 6, 2)]
    assert [each.inheritance for each in loci] == ["autosomal", "x"]
    assert co.read(stream(IMA), contig="two").length == 6
    side_by_side = "1 2\n(s4) (s2)\n2 only\na         ACGTAA\nb         ACGAAC\n"
    assert shapes(co.read_loci(stream(side_by_side))) == [({"only": 2}, 4, 1), ({"only": 2}, 2, 1)]
    for text in (MIGRATE, IMA):
        with pytest.raises(co.InputError, match="--contig"):
            co.read(stream(text))
        with pytest.raises(co.InputError, match="cut off"):
            co.read_loci(stream(text[:-20]))


def test_a_folder_pools_the_evidence_on_ploidy(tmp_path):
    (tmp_path / "1.fasta").write_text(
        "".join(f">s{i}\nAAAA{row}\n" for i, row in enumerate(["RY", "RC", "AY", "RT"]))
    )
    (tmp_path / "2.fasta").write_text(">s0\nAAAA\n>s1\nAARA\n>s2\nAAAA\n>s3\nAAAA\n")
    (tmp_path / "README").write_text("Two genes\n")
    assert co.read(tmp_path / "2.fasta").n == 4
    loci = co.read_loci(tmp_path)
    assert [(each.n, each.num_sites, each.phased) for each in loci] == [(8, 2, False), (8, 1, False)]
    assert "README" in loci[0].notes[0]
    (tmp_path / "3.fasta").write_text(
        "".join(f">s{i}\n{base * 8}{'T' * 20}\n" for i, base in enumerate("AACC"))
    )
    assert [each.n for each in co.read_loci(tmp_path)] == [8, 8, 4]
    (tmp_path / "3.fasta").write_text(">s0\nAAAA\n>s1\nAA\n")
    with pytest.raises(co.InputError, match=r"3\.fasta: unequal"):
        co.read_loci(tmp_path)


def test_fastsimcoals_chromosomes_and_arlequins_groups():
    text = (
        "[Profile]\nDataType=DNA\n# 2 polymorphic positions on chromosome 1\n#5, 70\n"
        "# 0 polymorphic positions on chromosome 2\n# 1 polymorphic positions on chromosome 3\n#9\n"
        'SampleName="x"\nSampleSize=1\nSampleData={\na 1 ACG\n}\nSampleName="y"\nSampleSize=1\n'
        'SampleData={\nb 1 TTA\n}\n[[Structure]]\nGroup={\n"x"\n}\nGroup={"y"}\n'
    )
    loci = co.read_loci(stream(text), length=100)
    assert [(each.positions.tolist(), each.length) for each in loci] == [
        ([5, 70], 100),
        ([], 100),
        ([9], 100),
    ]
    assert loci[0].groups == {"x": "1", "y": "2"}


NEXUS = "#NEXUS\nbegin data; dimensions nchar=6; format datatype=dna; matrix\n{}\n;end;\nbegin sets; {} end;"
ROWS = "a-1 AAAAAA\n'b 2' CAAAAC\nc AC{A G}AAA\nd AACAAA"


@pytest.mark.parametrize(
    ("commands", "n", "positions", "populations"),
    [
        ("charset third = 3-.\\3; exset * none = third; exset unused = 1;", 4, [1, 2], {}),
        ("end; begin paup; exclude 1 - 2; delete d;", 3, [6], {}),
        ("end; begin st_assumptions; exclude gaps;", 4, [1, 2, 6], {}),
        ("exset * x (vector) = 100001;", 4, [2], {}),
        ("taxset p = a-1 b_2; taxset q = c-d; taxset both = p q;", 4, [1, 2, 6], {"p": 2, "q": 2}),
        ("taxset p = 1-3; taxset q = 2-4;", 4, [1, 2, 6], {}),
        ("taxpartition * sites = 'far off': 1 3, near: 'b 2' 4;", 4, [1, 2, 6], {"far off": 2, "near": 2}),
    ],
)
def test_nexus_sets(commands, n, positions, populations):
    sample = co.read(stream(NEXUS.format(ROWS, commands)))
    assert (sample.n, sample.positions.tolist(), sample.population_sizes) == (n, positions, populations)


def test_a_mega_name_that_may_mean_two_things_is_refused():
    with pytest.raises(co.InputError, match="NSites"):
        co.read(stream("#mega\n#a ACG\n#a ACT\n#b ACG\n#b ACG\n"))
    assert co.read(stream("#mega\n!Format NSites=6;\n#a ACG\n#a ACT\n#b ACG\n#b ACG\n")).n == 2


def test_beasts_constant_and_ascertained_sites():
    sequences = '<sequence taxon="a" value="ACGTA"/><sequence taxon="b" value="ACGTC"/>'
    counts = '<counts><parameter value="1 2 3 4"/></counts>'
    constant = f'<constantPatterns><alignment idref="x"/>{counts}</constantPatterns>'
    assert co.read(stream(f'<beast><alignment id="x">{sequences}</alignment>{constant}</beast>')).length == 15
    ascertained = co.read(stream(f'<beast><data ascertained="true" excludeto="4">{sequences}</data></beast>'))
    assert (ascertained.length, ascertained.patterns.cells.tolist()) == (None, [[1], [2]])
