"""Small files that were once misread, each with its right result."""

from pathlib import Path

import pytest

import coalescent as co

DATA = Path(__file__).parents[1] / "data"
REPORTED = DATA / "reported"


@pytest.mark.parametrize(
    ("command", "n", "sites", "haplotypes", "length", "populations"),
    [
        ("dnasp_sites_removed.nex", 7, 3, 3, 600, {"Pond": 7}),
        ("polymorphic_sites_only.arp", 4, 3, 3, None, {"Sample 1": 2, "Sample 2": 2}),
        ("dnasp_counts.nex", 9, 2, 3, 8, {}),
        ("metadata.fasta --population-map metadata.tsv", 4, 2, 3, 6, {"Spain": 2, "Italy": 2}),
        ("heteroplasmy.vcf --non-recombining", 5, 2, 3, None, {}),
        ("heteroplasmy.vcf --inheritance mitochondrial", 5, 2, 3, None, {}),
        ("heteroplasmy.vcf --mask 152", 5, 2, 3, None, {}),
        ("two_bays.mig", 5, 2, 3, 12, {"North": 3, "South": 2}),
        ("two_slopes.u", 5, 3, 4, 10, {"east": 3, "west": 2}),
        ("no_ntax.nex", 4, 2, 3, 10, {}),
        ("inosine.fasta", 4, 2, 3, 9, {}),
        ("ragged_download.fasta", 4, 2, 3, 51, {}),
        ("no_column_left.fasta --max-missing 0", 4, 2, 3, 10, {}),
        ("tip_dates.nex", 4, 2, 3, 8, {}),
        ("vcf_failed_sample.vcf --max-missing 0.5", 6, 4, 5, None, {}),
        ("vcf_failed_sample_unphased.vcf --max-missing 0.5", 6, 4, None, None, {}),
        ("tskit_continuous.trees --region 0-25", 4, 2, 3, None, {}),
        ("tskit_continuous.trees --region 35-99", 4, 2, 3, None, {}),
        ("mega_group_first_block.meg", 3, 2, 3, 10, {"x": 2, "y": 1}),
        ("mega_same_label.meg", 4, 2, 3, 5, {}),
        ("mega_metadata.meg", 4, 2, 3, 5, {"x": 2, "y": 2}),
        ("vcf_phase_sets.vcf", 4, 4, None, None, {}),
        ("beast2_constant_sites.xml", 4, 3, 3, 1000, {}),
        ("beast2_weights.xml", 4, 4, 3, 100, {}),
        ("vcf_mnp.vcf", 4, 3, 3, None, {}),
        ("vcf_snp_in_deletion.vcf --length 100", 4, 1, 2, 97, {}),
        ("vcf_het_indel.vcf", 6, 1, 2, None, {}),
        ("vcf_filter.vcf --length 100", 4, 1, 2, 98, {}),
        ("nexus_dnasp_haplotypes.nex", 10, 3, 3, None, {}),
        ("nexus_geotags.nex", 10, 3, 3, 8, {}),
        ("nexus_taxsets.nex", 4, 3, 3, 8, {"north": 2, "south": 2}),
        ("nexus_eliminate.nex", 4, 2, 3, 6, {}),
        ("vcf_uncarried_insertion.vcf", 3, 2, 3, None, {}),
        ("vcf_44_prefix.vcf", 4, 2, 3, None, {}),
        ("vcf_no_gt.vcf", 3, 2, 3, None, {}),
        ("nexus_lower_braces.nex", 4, 3, 3, 7, {}),
        ("nexus_equate.nex", 4, 3, 3, 7, {}),
        ("phylip_digits.phy", 3, 2, 3, 10, {}),
        ("snps_only.fasta", 30, 27, 13, None, {}),
        ("snps_only.fasta --length 5000", 30, 27, 13, 5000, {}),
        ("miss0.vcf", 30, 27, 13, 5000, {}),
        ("miss2.vcf --length 5000", 30, 13, 11, round(5000 * 13 / 27), {}),
        ("lowqual.vcf", 30, 22, 9, 5000 - 24, {}),
        ("iupac.fasta", 30, 22, None, 1000, {}),
        ("labels.fasta --population-map labels.csv --population north", 4, 2, 2, 60, {"North": 4}),
    ],
)
def test_what_check_reads(cli, monkeypatch, command, n, sites, haplotypes, length, populations):
    monkeypatch.chdir(REPORTED)
    found = cli("check", *command.split(), "--json").json
    assert (found["n"], found["variable_columns"], found["haplotypes"]) == (n, sites, haplotypes)
    assert (found["length"], found["populations"]) == (length, populations)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            "check no_column_left.fasta",
            "--max-missing 0 (in Python, max_missing=) would keep 4 of 6 sequences",
        ),
        ("check all_left_out.fasta --max-missing 0.05", "left out all 4 sequences"),
        ("check vcf_bgzip_cut.vcf.gz", "BGZF"),
        ("check heteroplasmy.vcf", "--inheritance"),
        ("tree vcf_failed_sample_unphased.vcf --max-missing 0.5", "sample a, position 10"),
        ("tree vcf_phase_sets.vcf", "PS 10 and 900 of sample a"),
        ("ancestry snps_only.fasta --site-mutation-rate 2e-8", "--length"),
    ],
)
def test_refusals(cli, monkeypatch, command, message):
    monkeypatch.chdir(REPORTED)
    outcome = cli(*command.split())
    assert outcome.status == 2
    assert message in outcome.err


def test_details():
    sample = co.read(REPORTED / "nexus_label_parens.nex", root="Out (T)")
    assert (sample.names, sample.num_sites) == (("Lake (A)", "Lake (C)", "Lake (G)"), 1)
    assert co.read(REPORTED / "miss0.vcf", region="1-2500", length=5000).length == 2500
    assert co.read(REPORTED / "miss0.vcf", region="2001-4500", length=2500).length == 2500
    assert co.read(REPORTED / "beast2_constant_sites.xml").patterns.unlisted_bases == (250, 250, 250, 247)
    assert co.read(REPORTED / "tip_dates.nex").dates.latest.tolist() == [1960, 1960, 1985, 2015]
    assert co.read(REPORTED / "nexus_geotags.nex").counts.tolist() == [7, 2, 1]
    assert co.read(REPORTED / "nexus_equate.nex").patterns.cells[1, 2] == 0b0101
    assert not co.read(REPORTED / "two_slopes.u").recombining
    assert "FILTER" in co.read(REPORTED / "vcf_filter.vcf").notes[0]


def test_a_table_that_the_first_release_wrote():
    sample = co.read(DATA / "released_table_1.tsv")
    assert (sample.names, sample.row_counts.tolist()) == (("x", "=y", "z 1", "w"), [3, 1, 2, 1])
    assert (sample.positions.tolist(), sample.length, sample.root) == ([1, 6], 5, "unknown")
    assert sample.population_sizes == {"north": 4, "south": 3}
