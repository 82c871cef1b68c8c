"""The verdict on recombination, and the joining of linked genes."""

import numpy as np
import pytest

import coalescent as co
from coalescent.engines.joining import join_linked
from coalescent.engines.recombination import require_one_genealogy, weigh_recombination

NAMES = [f"s{number}" for number in range(30)]


def bases(seed, *, theta, rho, kappa, alpha, length=600):
    """Rows under Kimura's model with gamma rates, where a mutation flips the same bits of any base."""
    rng, cells = np.random.default_rng(seed), np.zeros((30, length), np.uint8)
    locus = co.simulate(f"30 -t {theta} -r {rho} {length}", random_seed=seed, num_threads=1)[0]
    ends = rng.gamma(alpha, 1, length).cumsum()
    for column, position in zip(locus.haplotypes[locus.row_haplotypes].T, locus.positions, strict=True):
        flip = rng.choice([2, 1, 3], p=np.array([kappa, 1, 1]) / (kappa + 2))
        cells[:, ends.searchsorted(position * ends[-1])] ^= column * np.uint8(flip)
    return ["".join("ACGT"[base] for base in row) for row in cells]


def nuclear(seed, **options):
    return co.Sample(bases(seed, theta=10, rho=20, kappa=2, alpha=1), names=NAMES, **options)


def mitochondrial(seed, length=600):
    return bases(seed, theta=length / 50, rho=0, kappa=20, alpha=0.1, length=length)


def genes(seed, **options):
    rows = mitochondrial(seed, 1800)
    return [co.Sample([row[at : at + 600] for row in rows], names=NAMES, **options) for at in (0, 600, 1200)]


def outcome(data):
    try:
        return weigh_recombination(data).recombining
    except co.ConflictError:
        return None


def test_single_loci_are_told_apart_and_seldom_asked_about():
    found = [outcome(nuclear(seed)) for seed in range(1, 41)]
    assert found.count(True) >= 34
    found = [outcome(co.Sample(mitochondrial(seed))) for seed in range(1, 41)]
    assert found.count(False) >= 34
    assert True not in found


def test_several_loci_get_one_verdict_though_some_show_no_conflict():
    clean = co.Sample(bases(1, theta=1, rho=0, kappa=2, alpha=1))
    assert not weigh_recombination(clean).recombining
    assert weigh_recombination(co.Loci([clean, nuclear(1), nuclear(2)])).recombining
    assert not weigh_recombination(
        co.Loci([co.Sample(mitochondrial(seed)) for seed in (1, 2, 3)])
    ).recombining


def test_an_open_case_is_asked_about_and_the_users_word_settles_it():
    sample = co.Sample(["AAA", "AGA", "GAG", "GGG"], counts=[3, 3, 3, 3])
    with pytest.raises(co.ConflictError, match=r"--inheritance.*--non-recombining"):
        weigh_recombination(sample)
    assert weigh_recombination(co.Loci([sample, sample])).reason
    for inheritance in ("autosomal", "x", "haploid"):
        assert weigh_recombination(sample.with_options(inheritance=inheritance)).recombining
    for options in ({"inheritance": "y"}, {"recombining": False}, {"conflicts": "split"}):
        assert not weigh_recombination(nuclear(1, **options)).recombining
    assert "Expect too high a θ" in weigh_recombination(nuclear(1, conflicts="drop")).notes[0]


def test_zeros_and_ones_that_conflict_recombine_and_have_no_ages():
    sample = co.Sample(["01", "10", "11"])
    assert weigh_recombination(sample).recombining
    with pytest.raises(co.ConflictError, match=r"no ages.*--non-recombining"):
        require_one_genealogy(sample, "ages")
    assert require_one_genealogy(sample.with_options(root="unknown"), "ages").notes == ()


def test_a_third_allele_is_no_conflict_but_one_in_gappy_columns_is():
    assert not weigh_recombination(co.Sample(["AA", "CA", "GC", "GC"], inheritance="autosomal")).recombining
    assert weigh_recombination(
        co.Sample(["AAT", "ACT", "CAT", "CCT", "NNT"], inheritance="autosomal")
    ).recombining


def test_unphased_data_need_the_spectrum():
    assert weigh_recombination(co.Sample(["ARA", "AAY", "GRC"], ploidy=2)).recombining


def test_real_mitochondria_and_viruses_need_no_option(shared):
    files = [path for folder in ("real", "history") for path in (shared / folder).iterdir()]
    verdicts = [weigh_recombination(co.read(path)) for path in files if path.suffix != ".tsv"]
    assert len(verdicts) >= 15
    assert not any(verdict.recombining for verdict in verdicts)


@pytest.mark.parametrize("options", [{}, {"inheritance": "mitochondrial"}])
def test_genes_of_one_genealogy_are_joined_by_name(options):
    first, second, third = genes(1, **options)
    reordered = co.Sample(second.aligned_rows()[0][::-1], names=NAMES[::-1], **options)
    (joined,) = join_linked([first, reordered, third])
    assert joined.aligned_rows()[0] == mitochondrial(1, 1800)
    assert (joined.length, joined.names, joined.inheritance) == (
        1800,
        tuple(NAMES),
        options.get("inheritance"),
    )
    assert "joined" in joined.notes[0]


def test_joining_keeps_the_outgroup_populations_and_those_who_lack_a_gene():
    options = {"inheritance": "y", "root": "out"}
    one = co.Sample(
        ["AC", "AT", "GT", "GG"], names=["a", "b", "c", "out"], populations=list("xxyz"), **options
    )
    other = co.Sample(["TTA", "CTA", "CTC"], names=["out", "b", "a"], length=50, **options)
    (joined,) = join_linked([one, other])
    assert joined.patterns.cells.tolist() == [[1, 2, 2, 8, 2], [1, 8, 2, 8, 1], [4, 8, 15, 15, 15]]
    assert joined.patterns.outgroup.tolist() == [4, 4, 8, 8, 1]
    assert (joined.populations, joined.patterns.pairwise_coverage.sites) == (("x", "x", "y"), 52)
    # One of the three lacks the second gene, whose unlisted sites therefore count for less.
    assert joined.patterns.length == 43


def test_linked_zeros_and_ones_are_joined_on_the_evidence_alone():
    locus = co.simulate("30 -t 30", random_seed=1)[0]
    halves = np.array_split(locus.haplotypes[locus.row_haplotypes], 2, axis=1)
    (joined,) = join_linked([co.Sample(half) for half in halves])
    assert joined.num_sites == locus.num_sites


def test_independent_loci_of_the_same_individuals_stay_apart():
    for seed in range(1, 21):
        assert len(join_linked([nuclear(seed), nuclear(seed + 100)])) == 2
        assert len(join_linked(list(co.simulate("12 -t 3", 3, random_seed=seed)))) == 3
    apart = [co.Sample(mitochondrial(seed), names=NAMES, inheritance="mitochondrial") for seed in (1, 2)]
    assert len(join_linked(apart)) == 2
    assert len(join_linked(genes(1, inheritance="autosomal"))) == 3


def test_intervals_that_lie_close_together_are_not_independent_loci(tmp_path):
    rows = bases(1, theta=2, rho=0, kappa=2, alpha=100)
    (tmp_path / "gene.fasta").write_text("".join(map(">{}\n{}\n".format, NAMES, rows)))
    (tmp_path / "exons.bed").write_text("gene\t0\t200\ngene\t300\t600\n")
    exons = co.read_loci(tmp_path / "gene.fasta", bed=tmp_path / "exons.bed")
    assert "close together" in co.mle(exons, inheritance="autosomal").notes[-1]
    assert co.mle(exons, inheritance="mitochondrial").length == 500


@pytest.mark.parametrize(
    "analysis",
    [
        co.ancestry,
        co.posterior,
        co.TreeDiagram,
        lambda sample: co.ancestry(sample, theta=5, method="sd"),
        lambda sample: co.mle(sample, method="mean-field"),
        lambda sample: co.likelihood(sample, 5),
        lambda sample: co.likelihood_curve(sample, [5]),
        lambda sample: co.likelihood_surface(sample, [5], [0]),
    ],
)
def test_whatever_needs_one_genealogy_refuses_a_locus_that_recombines_or_lacks_phase(analysis):
    with pytest.raises(co.ConflictError, match="no single genealogy"):
        analysis(nuclear(1))
    with pytest.raises(co.InputError, match="haplotypes unknown"):
        analysis(co.Sample(["ARA", "AAY", "GRC"], ploidy=2))
