"""Tables of populations, counts and dates, and the dates that files and names hold."""

import datetime
import io

import msprime
import pytest

import coalescent as co

FASTA = ">a one\nAAAA\n>b\nAAAC\n>c\nAACC\n"


def read(text=FASTA, **tables):
    options = {
        name: io.BytesIO(each.encode()) if "\n" in str(each) else each for name, each in tables.items()
    }
    return co.read(io.BytesIO(text.encode()), **options)


def test_a_wider_table_gives_the_columns_so_headed():
    table = "My study\nlat,Population,id,group\n1.5,far,z,u\n1.5,Ce\u0301,a,v\n2.5, CÉ ,b,v\n3.5,y,c,w\n"
    sample = read(population_map=table)
    assert (list(sample.population_sizes.values()), list(sample.groups.values())) == ([2, 1], ["v", "w"])
    for table in ("id,lat,place\na,1,x\nb,2,x\nc,3,y\n", "a,1.5,x\nb,2.5,x\nc,3.5,y\n"):
        with pytest.raises(co.InputError, match="'population'"):
            read(population_map=table)


@pytest.mark.parametrize(
    ("table", "populations"),
    [
        ({"a": 5, "b": 2, "c": 1}, {}),
        ("a\t5\nb\t2\nc\t1\n", {}),
        ("haplotype;note;count\na;x;5\nb;y;2\nc;z;1\nTotal;;8\n", {}),
        ("name,x,y,total\na,4,1,5\nb,2,,2\nc,0,1,1\n", {"x": 6, "y": 2}),
        ("name,population,n\na,x,4\na,y,1\nb,x,2\nc,y,1\n", {"x": 6, "y": 2}),
    ],
)
def test_counts(table, populations):
    sample = read(counts=table)
    assert (sample.counts.tolist(), sample.population_sizes, sample.has_counts) == (
        [5, 2, 1],
        populations,
        True,
    )


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("a 5\nb 2\n", "no count is given for 'c'"),
        ("a 5\nb 2\nc 1\nd 3\n", "no sequence for 'd'"),
        ("a 0.5\nb 0.3\nc 0.2\n", "whole number"),
        ("a 5\na 2\nb 1\nc 1\n", "two counts"),
    ],
)
def test_counts_that_do_not_fit(table, cause):
    with pytest.raises(co.InputError, match=cause):
        read(counts=table)


MAY_28 = 2014 + 147.5 / 365


@pytest.mark.parametrize(
    ("text", "earliest", "latest"),
    [
        *(
            (text, MAY_28, MAY_28)
            for text in ("2014-05-28", "2014/5/28", "20140528", "28-May-2014", "28.05.2014")
        ),
        *((text, 2014 + 120 / 365, 2014 + 151 / 365) for text in ("2014-05", "2014-05-XX", "May-2014")),
        ("2014", 2014, 2015),
        ("2014.25", 2014.25, 2014.25),
    ],
)
def test_forms_of_dates_in_tables_and_names(text, earliest, latest):
    from_table = read(dates=f"name\tdate\na\t{text}\nb\t2001\nc\t2002\n").dates
    named = co.Sample(["A", "C", "C"], names=[f"A/x/7|{text}", "b_2001", "c/5/2002"])
    assert named.dates is None
    for dates in (from_table, named.with_options(dates="names").dates, named.dates_in_names):
        assert dates.calendar
        assert dates.earliest.tolist() == pytest.approx([earliest, 2001, 2002], abs=1e-9)
        assert dates.latest.tolist() == pytest.approx([latest, 2002, 2003], abs=1e-9)
    assert named.with_options(dates="none").dates_in_names is None


@pytest.mark.parametrize(
    "text", ["03/04/2014", "14-05-28", "41787", "250", "2014-02-30", "12 BP", "spring", ""]
)
def test_an_unclear_date_is_refused_by_its_row(text):
    with pytest.raises(co.InputError, match="'b'"):
        read(dates={"a": 2001, "b": text, "c": datetime.date(2002, 1, 1)})


def test_ages_and_serial_numbers():
    for table in ("id,age\na,0\nb,1500\nc,20000\n", {"a": "0 BP", "b": "1.5 kBP", "c": "20000 yr BP"}):
        dates = read(dates=table).dates
        assert (dates.latest.tolist(), dates.calendar) == ([0, -1500, -20000], False)
    for numbers in (range(2001, 2011), range(1200, 4200, 300), range(10)):
        assert co.Sample(["A"] * 10, names=[f"s_{number}" for number in numbers]).dates_in_names is None


def test_the_dates_that_files_state(tmp_path):
    sequences = '<data><sequence taxon="a" value="AC"/><sequence taxon="b" value="AT"/></data>'

    def beast(stated, **options):
        return read(f"<beast>{stated}{sequences}</beast>", **options).dates

    taxon = '<taxon id="{}"><date value="{}" direction="{}" units="years" uncertainty="{}"/></taxon>'.format
    dates = beast(taxon("a", 1990, "forwards", 1) + taxon("b", 2000.5, "forwards", 0))
    assert (dates.earliest.tolist(), dates.latest.tolist()) == ([1990, 2000.5], [1991, 2000.5])
    assert beast(taxon("a", 1990, "backwards", 0) + taxon("b", 0, "backwards", 0)).latest.tolist() == [
        -1990,
        0,
    ]
    assert beast('<trait traitname="date-forward">a=3,\nb=10</trait>').latest.tolist() == [-7, 0]
    formatted = '<trait traitname="date" dateFormat="dd/M/yyyy" value="a=01/02/2001,b=01/01/2001"/>'
    assert beast(formatted).latest.tolist() == pytest.approx([2001 + 31.5 / 365, 2001 + 0.5 / 365], abs=1e-9)
    with pytest.raises(co.InputError, match=r"no date is given for 'b'.*--dates none"):
        beast('<trait traitname="date" value="a=2001"/>')
    assert beast('<trait traitname="date" value="a=2001"/>', dates="none") is None

    nexus = "#NEXUS\nbegin data; dimensions nchar=2; matrix\na AC\nb AT\n;end;"
    nexus += "begin mrbayes; calibrate b=uniform(5,9); end;"
    assert (read(nexus).dates.earliest.tolist(), read(nexus).dates.latest.tolist()) == ([0, -9], [0, -5])
    assert any("dates" in note for note in co.write(read(nexus), tmp_path / "out.fasta"))

    samples = [msprime.SampleSet(1, time=time, ploidy=1) for time in (0, 40)]
    msprime.sim_ancestry(samples, random_seed=1).dump(tmp_path / "old.trees")
    dates = co.read(tmp_path / "old.trees").dates
    assert (dates.latest.tolist(), dates.unit) == ([0, -40], "generations")


def test_groups_that_differ_only_in_spelling_are_one(tmp_path):
    (tmp_path / "map.csv").write_text("name,population,group\na,P,east\nb,Q,East.\nc,Q,\nd,R,east\n")
    sample = co.read(io.BytesIO(b">a\nAC\n>b\nAC\n>c\nAC\n>d\nAG\n"), population_map=tmp_path / "map.csv")
    assert sample.groups == {"P": "east", "Q": "east", "R": "east"}


@pytest.mark.parametrize(("other", "ages"), [("0.5", [-12, -0.5]), ("0", None), ("2.500", None)])
def test_a_point_in_an_age_may_part_thousands(other, ages):
    data, dates = io.BytesIO(b">a\nAC\n>b\nAG\n"), io.BytesIO(f"name;age\na;12.000\nb;{other}\n".encode())
    if ages:
        assert co.read(data, dates=dates).dates.earliest.tolist() == ages
    else:
        with pytest.raises(co.InputError, match="thousands or a decimal"):
            co.read(data, dates=dates)


def test_the_length_is_asked_for_only_until_it_is_given():
    text = "".join(f">s{row}\n{'A' * row}{'G' * (20 - row)}\n" for row in range(21)).encode()
    assert "--length" in co.read(io.BytesIO(text)).notes[0]
    assert "--length" not in " ".join(co.read(io.BytesIO(text), length=900).notes)
