"""What other programs give for five_places.fasta: pegas 1.4, ape 5.8, PopGenome 2.7.5, scikit-allel 1.3.13,
tskit 1.0.3, Bio++ 2.4.1, and PopART's algorithms as itaxotools-popart-networks 0.1.2 binds them.
"""

import csv

import numpy as np
import pytest

import coalescent as co

UNTESTED = {"simulations": 0, "permutations": 0}


@pytest.fixture(scope="module")
def described(five_places):
    groups = {"A": "west", "B": "west", "C": "east", "D": "east", "E": "east"}
    return co.describe(five_places, groups=groups, simulations=0, random_seed=1)


@pytest.mark.parametrize(
    ("label", "pegas"),
    [
        (
            None,
            [
                14,
                0.87692307692,
                27,
                0.066538461538,
                0.0013276668732,
                6.347649419,
                -0.55050178017,
                0.095102301188,
            ],
        ),
        (
            "A",
            [
                5,
                0.80555555556,
                19,
                0.069444444444,
                0.0017459347851,
                6.9908015769,
                -1.0065588801,
                0.15372443776,
            ],
        ),
        (
            "E",
            [
                4,
                0.65151515152,
                13,
                0.047159090909,
                0.00082753053521,
                4.3048105984,
                -0.52355450273,
                0.13895027469,
            ],
        ),
    ],
)
def test_diversity_is_that_of_pegas(described, label, pegas):
    row = described.populations[label] if label else described.all
    ours = [
        row.haplotypes,
        row.haplotype_diversity,
        row.segregating_sites,
        row.pi_per_site,
        row.pi_per_site_sd**2,
    ]
    assert [*ours, row.theta_w, row.tajimas_d, row.r2] == pytest.approx(pegas, rel=1e-9)


def test_deviations_differ_from_those_of_pegas_by_convention_alone(described):
    a1, a2 = ((1 / np.arange(1, 40) ** power).sum() for power in (1, 2))
    assert described.all.theta_w_sd**2 * (a1**2 + a2) / a1**2 == pytest.approx(5.0992450156)
    assert described.all.haplotype_diversity_sd**2 == pytest.approx(0.0012457211538, rel=0.05)


def test_mismatches_are_those_of_ape(described):
    ape = [96, 64, 71, 84, 21, 23, 104, 99, 76, 41, 30, 21, 8, 28, 8, 0, 4, 2, 0]
    assert described.mismatch.observed[:19] * 780 == pytest.approx(ape)
    assert described.all.raggedness == pytest.approx((np.diff(ape) ** 2).sum() / 780**2)


def test_amova_is_that_of_pegas(described):
    def table(levels):
        return np.array([[level.df, level.sum_of_squares, level.variance] for level in levels])

    within = [35, 79.422222222, 2.26920634921]
    assert table(described.amova) == pytest.approx(np.array([[4, 24.377777778, 0.48963047619], within]))
    nested = [[1, 4.0133333333, -0.17148019388], [3, 20.3644444444, 0.59251859252], within]
    assert table(described.amova_groups) == pytest.approx(np.array(nested))
    # Four standard errors of pegas's 2,000 permutations.
    assert described.phi_st_p == pytest.approx(0.0035, abs=0.0053)
    assert described.amova_groups[1].p == pytest.approx(0.0090, abs=0.0085)


@pytest.mark.parametrize(
    ("labels", "phi_st", "p", "f_st", "d_xy"),
    [
        ("AB", -0.030472279261, 0.542, 0.011727078891, 5.87037037),
        ("EA", -0.020710384517, 0.492, -0.032545071412, 4.5462963),
        ("CD", 0.082653178526, 0.182, 0.27829955512, 4.4),
    ],
)
def test_pairs_are_those_of_pegas_and_tskit(described, labels, phi_st, p, f_st, d_xy):
    pair = described.pair(*labels)
    assert (pair.phi_st, pair.f_st, pair.d_xy) == pytest.approx((phi_st, f_st, d_xy))
    assert pair.phi_st_p == pytest.approx(p, abs=4 * np.sqrt(p * (1 - p) / 2000))
    assert pair.d_a == pytest.approx(d_xy - np.mean([described.populations[label].pi for label in labels]))


def test_tests_are_those_of_popgenome_without_the_site_of_three_alleles(five_places):
    row = co.describe(five_places.with_options(mask=[27]), **UNTESTED).all
    assert (row.tajimas_d, row.fu_li_d_star, row.fus_fs) == pytest.approx(
        (-0.51952655105, 0.63202491372, -1.1864140163)
    )
    # F* is that of Bio++, since programs differ in its variance.
    assert row.fu_li_f_star == pytest.approx(0.28565774005)
    # This is its π less its θ_H. The site of three alleles has no root, and is left out by itself.
    rooted = co.describe(five_places.with_options(root="E40"), **UNTESTED).all
    assert rooted.fay_wu_h == pytest.approx(5.2442645074 - 2.8083670715)


def test_pi_with_missing_values_is_that_of_scikit_allel(five_places_file):
    cells = np.array([list(row) for row in five_places_file.read_text().split()[1::2]])
    cells[(np.arange(80) * 7 + np.arange(40)[:, None] * 3) % 11 == 0] = "N"
    assert co.describe(co.Sample(["".join(row) for row in cells]), **UNTESTED).all.pi == pytest.approx(
        5.224710424710424
    )


def shape(network):
    medians = len(network.nodes) - len(network.haplotypes)
    return medians, len(network.links), sum(link.mutations for link in network.links)


def test_the_network_is_that_of_popart(five_places):
    assert shape(co.network(five_places)) == (1, 14, 29)


@pytest.mark.parametrize(
    ("file", "popart"),
    [
        ("dolphin_dloop.fasta", (18, 56, 93)),
        ("human_mt_array.vcf", (8, 52, 136)),
        ("mandenka.arp", (2, 26, 28)),
        ("popart_traits.nex", (5, 15, 20)),
    ],
)
def test_real_networks_are_those_of_popart(shared, file, popart):
    assert shape(co.network(co.read(shared / "real" / file))) == popart


def test_real_files_without_gaps_give_their_known_figures(shared):
    with (shared / "real" / "EXPECTED.tsv").open() as file:
        known = [row for row in csv.DictReader(file, delimiter="\t") if row["dropped_columns"] == "0"]
    assert len(known) > 4
    for row in known:
        found = co.describe(co.read(shared / "real" / row["file"]), **UNTESTED).all
        expected = [float(row[name]) for name in ("n", "haplotypes", "variable_columns", "pi")]
        assert [found.n, found.haplotypes, found.segregating_sites, found.pi] == pytest.approx(
            expected, abs=1e-6
        )
