"""VCF records, ploidy and loci, and the streamed tallies against those of whole samples."""

import gzip
import io
from collections import Counter

import msprime
import numpy as np
import pytest
from Bio import bgzf
from hypothesis import given
from hypothesis import strategies as st

import coalescent as co
from coalescent.io.tallying import holds_genome


def vcf(*records, contigs=(), keys="GT"):
    """A record is its contig, position, REF, ALT and calls. ``ALT;INFO`` gives it an INFO."""
    lines = ["##fileformat=VCFv4.2", *(f"##contig=<ID={name},length={length}>" for name, length in contigs)]
    samples = [f"s{number}" for number in range(len(records[0].split()) - 4)]
    lines.append(
        "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *samples])
    )
    for contig, at, ref, alt, *calls in map(str.split, records):
        alt, _, info = alt.partition(";")
        lines.append("\t".join([contig, at, ".", ref, alt, ".", ".", info or ".", keys, *calls]))
    return io.BytesIO("\n".join(lines).encode())


def rows(sample):
    return sample.aligned_rows()[0]


def entries(tallies):
    found = Counter()
    for tally in tallies:
        for called, carriers, mutations in zip(tally.called, tally.carriers, tally.mutations, strict=True):
            found[called, carriers] += mutations
    return found


def test_long_and_split_records_give_the_bases_of_each_site():
    sample = co.read(vcf("c 5 ACG TCA,A 0 1 2", "c 7 G T 1 0 0", "c 9 A G,* 2 1 0", "c 12 C CTT,T 1 2 0"))
    assert sample.patterns.positions.tolist() == [5, 6, 7, 9, 12]
    assert rows(sample) == ["ACT-C", "TCAGT", "A--AC"]
    split = co.read(vcf("c 1 A T 0/1 0/1 0/0", "c 1 A C 0/1 0/0 1/1"))
    assert split.allele_counts.ravel().tolist() == [1, 3, 0, 2]
    many = ",".join(["A" + "T" * size for size in range(1, 11)] + ["G"])
    assert rows(co.read(vcf(f"c 1 A {many} 0 11 10"))) == ["A", "G", "A"]


def test_a_gvcf_counts_only_the_sites_that_were_called():
    records = [
        "c 1 A <NON_REF>;END=40 0:9 0:9 0:9",
        "c 41 C T,<NON_REF> 0:9 1:9 0:9",
        "c 42 G <NON_REF>;END=60 0:9 0:0 0:9",
        "c 81 T <NON_REF>;END=100 0:9 0:9 0:9",
    ]

    def read(**options):
        return co.read(vcf(*records, contigs=[("c", 5000)], keys="GT:DP"), **options)

    assert (read().length, read().patterns.length, read(max_missing=0).length) == (61, 80, 80)
    assert (read(region="31-90").length, read(mask=range(1, 11)).length) == (21, 51)
    assert [tally.length for tally in co.read_tallies(vcf(*records, keys="GT:DP"))] == [80]


def test_a_headers_length_is_used_only_if_the_records_bear_it_out():
    records = [f"c {at} A T 0 1 0" for at in range(100, 1000, 100)]
    assert co.read(vcf(*records, contigs=[("c", 1000)])).length == 1000
    assert co.read(vcf(*records, contigs=[("c", 10**8)])).length is None
    assert co.read(vcf(*records, contigs=[("c", 10**8)]), region="51-950").length == 900
    assert co.read(vcf(*records, contigs=[("c", 500)])).length is None


def test_ploidy():
    homozygous = [f"c {at} A T 0/0 0/0 0/0 1/1 1/1 1/1" for at in range(1, 9)]
    heteroplasmic = [*homozygous, "c 9 A T 0/0 0/1 0/0 0/0 0/0 0/0"]
    with pytest.raises(co.InputError, match="--ploidy"):
        co.read(vcf(*heteroplasmic))
    assert [
        co.read(vcf(*heteroplasmic), **options).n for options in ({"recombining": False}, {"ploidy": 2})
    ] == [6, 12]
    assert co.read(vcf("c 1 A T 0|1 0|0 1|1"), recombining=False).n == 6
    x = co.read(vcf("X 1 A T 0|1 0 1"), inheritance="x")
    assert (x.names, x.individuals.tolist()) == (("s0_1", "s0_2", "s1_1", "s2_1"), [0, 0, 1, 2])


def test_phase_is_judged_on_what_is_analysed():
    records = ["c 1 A T 0|1 0|0 1|1", "c 2 A T 0|0 0/1 0|0"]
    assert [co.read(vcf(*records), **options).phased for options in ({}, {"mask": [2]})] == [False, True]
    stray = co.read(vcf(records[0], "c 2 A T ./. 0/1 0|0"))
    assert (stray.phased, stray.patterns.cells[2:4, 1].tolist()) == (True, [9, 9])
    sets = ["c 1 A T 0|1:1 0|0:1", "c 2 A T 0|1:1 1|1:7", "c 9 A T 1|0:9 0|1:7"]
    assert [co.read(vcf(*sets, keys="GT:PS"), region=region).phased for region in ("1-2", "1-9")] == [
        True,
        False,
    ]


def test_contigs_and_intervals_are_loci():
    records = ["a 10 A T 0/1 0/0", "a 90 A T 0/1 0/1", "b 40 C G 1/1 0/0", "chrM 5 A G 1/1 0/0"]
    contigs = [("a", 100), ("b", 80), ("quiet", 60), ("unsequenced", 10**6), ("chrM", 50)]
    loci = co.read_loci(vcf(*records, contigs=contigs))
    assert [(each.n, each.num_sites, each.length) for each in loci] == [(4, 2, 100), (4, 1, 80), (4, 0, 60)]
    assert loci[1].source == "the input, locus b"
    assert any("chrM" in note for note in loci[0].notes)
    bed = b"track name=x\na\t0\t10\na\t10\t50\nb\t39\t200\n"
    for reader in (co.read_loci, co.read_tallies):
        assert [each.length for each in reader(vcf(*records, contigs=contigs), bed=io.BytesIO(bed))] == [
            10,
            40,
            41,
        ]
    for wrong, cause in ((b"a 0 10\na 9 20", "overlap"), (b"chr9 0 10", "no interval"), (b"a 5", "line 1")):
        with pytest.raises(co.InputError, match=cause):
            co.read_loci(vcf(*records), bed=io.BytesIO(wrong))


CALLS = st.sampled_from(["0/0", "0/0", "0/1", "1/1", "1/2", "./.", "0/."])


@given(st.lists(st.lists(CALLS, min_size=4, max_size=4), min_size=1, max_size=8), st.booleans())
def test_tallies_against_counting_by_hand(calls, rooted):
    records = [f"c {3 * at + 1} A G,T {' '.join(each)}" for at, each in enumerate(calls)]
    expected = Counter()
    for each in calls:
        alleles = Counter("".join(each[:3] if rooted else each).replace("/", "").replace(".", ""))
        if not alleles or (rooted and each[3] not in ("0/0", "1/1")):
            continue
        old = each[3][0] if rooted and each[3][0] in alleles else max(sorted(alleles), key=alleles.get)
        expected.update((alleles.total(), count) for allele, count in alleles.items() if allele != old)
    options = {"ploidy": 2, "length": 40, "root": "s3" if rooted else None, "mask": [2, 3]}
    whole, [streamed] = co.read(vcf(*records), **options).tally, co.read_tallies(vcf(*records), **options)
    assert entries([whole]) == entries([streamed]) == expected
    assert whole.coverage == streamed.coverage
    assert whole.called_shares == pytest.approx(streamed.called_shares)


@pytest.mark.parametrize("save", ["plain", "gzip", "bgzip"])
def test_a_streamed_genome_has_the_spectrum_of_its_trees(tmp_path, monkeypatch, save):
    monkeypatch.setattr("coalescent.io.source._PIECE", 5000)
    trees = msprime.sim_ancestry(6, sequence_length=1e5, recombination_rate=1e-4, random_seed=1)
    trees = msprime.sim_mutations(trees, 1e-3, model=msprime.JC69(), random_seed=1)
    trees = trees.delete_sites(
        [site.id for site in trees.sites() if len(site.mutations) > 1 or not site.position]
    )
    path = tmp_path / "genome"
    with {"plain": open, "gzip": gzip.open, "bgzip": bgzf.BgzfWriter}[save](path, "wb") as file:
        file.write(trees.as_vcf().replace("|", "/").encode())
    tallies = co.read_tallies(path)
    spectrum = trees.allele_frequency_spectrum(span_normalise=False)
    assert entries(tallies) == {(12, count): sites for count, sites in enumerate(spectrum) if sites}
    assert [tally.length for tally in tallies] == [10_000] * 10
    assert entries([co.read(path).tally]) == entries(tallies)


def test_streaming_leaves_out_failed_samples_and_other_populations(tmp_path):
    path = tmp_path / "calls.vcf"
    path.write_bytes(vcf("c 1 A T 0/1 0/0 ./. 1/1", "c 2 A G 0/1 0/1 ./. 1/1").read())
    labels = {"s0": "x", "s1": "x", "s2": "x", "s3": "y"}
    [tally] = co.read_tallies(path, max_missing=0.5, population_map=labels, population="x")
    assert (tally.n, entries([tally]), tally.length) == (4, {(4, 1): 1, (4, 2): 1}, None)
    assert (tally.transitions, tally.transversions) == (1, 1)
    assert np.array_equal(tally.called_shares, [0, 0, 0, 0, 1])


def test_only_a_large_file_of_long_contigs_is_a_genome(tmp_path, monkeypatch):
    def is_genome(contig, contigs):
        (path := tmp_path / "calls.vcf").write_bytes(vcf(f"{contig} 1 A T 0/1 0/0", contigs=contigs).read())
        return holds_genome(path)

    assert not is_genome("chr1", [("chr1", 10**8)])
    monkeypatch.setattr("coalescent.io.tallying._GENOME_BYTES", 10)
    assert (is_genome("chr1", [("chr1", 10**8)]), is_genome("chr1", [])) == (True, True)
    assert (is_genome("x", [("x", 16_569)]), is_genome("MT", [("chr1", 10**8), ("MT", 16_569)])) == (
        False,
        False,
    )


def test_missing_calls_shorten_the_unlisted_sites_by_the_mutations_that_they_hide():
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\tc\td\n"
    records = "c\t5\t.\tA\tG\t.\t.\t.\tGT\t0\t1\t.\t.\nc\t9\t.\tA\tG\t.\t.\t.\tGT\t.\t.\t1\t0\n"
    sample = co.read(io.BytesIO((header + records).encode()), length=1102)
    # Two sequences show 1 / (1 + 1/2 + 1/3) of the mutations that four would.
    assert (sample.patterns.unlisted_sites, sample.patterns.pairwise_coverage.sites) == (600, 1102)
    assert co.describe(sample, simulations=0).all.pi_per_site == pytest.approx(2 / 1102)
