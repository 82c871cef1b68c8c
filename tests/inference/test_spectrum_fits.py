"""Estimates, intervals and histories from the frequency spectrum."""

import json
import math

import msprime
import numpy as np
import pytest
from scipy import optimize, stats

import coalescent as co
from coalescent.engines.options import RunOptions
from coalescent.engines.spectrum.expected import expected_spectrum
from coalescent.engines.spectrum.linkage import neighbours
from coalescent.inference.spectrum import fit_spectrum, spectrum_history
from coalescent.models.demography import ExponentialGrowth
from coalescent.models.model import Model

OPTIONS = RunOptions.checked(num_threads=1)


def fit(data, level=0.95, points=None, correct=True, **model):
    return fit_spectrum(data, Model.checked(**model), OPTIONS, level, points=points, correct=correct)


def simulated(command, loci, seed=1):
    return list(co.simulate(command, loci, random_seed=seed, num_threads=1))


def sets_of(command, sets, loci):
    samples = simulated(command, sets * loci)
    return [co.Loci(samples[first::sets]) for first in range(sets)]


def assert_share(hits, least, most):
    """The share could be anywhere in this range, to within three standard errors."""
    low, high = stats.binomtest(int(np.sum(hits)), len(hits)).proportion_ci(0.997)
    assert low <= most
    assert least <= high


def test_at_constant_size_theta_is_wattersons_and_refers_to_the_first_locus():
    first, second = simulated("10 -t 5", 2)
    loci = co.Loci([first.with_options(length=100), second.with_options(length=300)])
    result = fit(loci)
    assert result.theta == pytest.approx((first.num_sites + second.num_sites) / 4 / sum(1 / np.arange(1, 10)))
    assert (result.length, result.loci, result.n, result.method) == (100, 2, 20, "spectrum")
    assert fit(co.Loci([first, second], [2, 6])).theta == pytest.approx(result.theta / 2)
    assert fit(each.tally for each in loci.samples[:1]).theta == fit(first).theta


def test_one_genealogy_gets_nearly_the_exact_interval_of_its_number_of_sites():
    sample = simulated("20 -t 5", 1)[0]

    def mid_p(theta):
        chances = np.eye(1, sample.num_sites + 1)[0]
        for k in range(1, 20):
            chances = np.convolve(chances, stats.geom.pmf(np.arange(len(chances)) + 1, k / (k + theta)))
            chances = chances[: sample.num_sites + 1]
        return chances.sum() - chances[-1] / 2

    exact = [optimize.brentq(lambda theta, p=p: mid_p(theta) - p, 0.1, 100) for p in (0.975, 0.025)]
    low, high = fit(sample).interval
    assert 0.92 * exact[0] < low < exact[0]
    assert exact[1] < high < 1.08 * exact[1]


def test_the_estimate_of_growth_maximises_the_poisson_likelihood():
    result = fit(co.Loci(simulated("16 -t 10 -r 10 100 -G 8", 15)), fit_growth=True)
    seen = result.spectrum.observed

    def loss(logs):
        means = 15 * math.exp(logs[0]) * expected_spectrum(16, ExponentialGrowth(math.exp(logs[1])))
        return -stats.poisson.logpmf(seen.round(), means).sum()

    best = optimize.minimize(loss, [2, 2], method="Nelder-Mead", options={"xatol": 1e-8, "fatol": 1e-12})
    np.testing.assert_allclose([result.theta, result.growth], np.exp(best.x), rtol=1e-5)
    assert result.spectrum.fitted.sum() == pytest.approx(seen.sum())
    assert result.p_value < 0.001
    known = fit(co.Loci(simulated("16 -t 10 -r 10 100 -G 8", 15)), growth=result.growth)
    assert known.theta == pytest.approx(result.theta)
    assert json.loads(result.to_json())["spectrum"]["n"] == 16


@pytest.mark.parametrize(("loci", "rho"), [(1, 0), (1, 60), (4, 15)])
def test_intervals_cover_and_are_no_wider_than_the_spread(loci, rho):
    fits = [fit(data, level=0.8) for data in sets_of(f"16 -t 15 -r {rho} 1000", 400, loci)]
    ends, thetas = np.array([each.interval for each in fits]), np.array([each.theta for each in fits])
    assert_share((ends[:, 0] < 15) & (ends[:, 1] > 15), 0.8, 0.85)
    assert 0.9 < np.diff(np.log(ends)).mean() / (2 * 1.2816 * np.log(thetas).std()) < 1.25
    assert abs(thetas.mean() - 15) < 3.5 * stats.sem(thetas)


@pytest.mark.parametrize(("loci", "rho", "growth"), [(1, 0, 0), (5, 20, 0), (5, 20, 10)])
def test_growth_is_calibrated(loci, rho, growth):
    sets = sets_of(f"16 -t 10 -r {rho} 1000 -G {growth}", 150, loci)
    fits = [fit(data, level=0.8, fit_growth=True) for data in sets]
    assert_share([each.interval[0] < 10 < each.interval[1] for each in fits], 0.8, 0.9)
    if growth:
        assert_share([each.growth_interval[0] < 10 < each.growth_interval[1] for each in fits], 0.8, 0.85)
    else:
        assert_share([each.p_value <= 0.2 for each in fits], 0.15, 0.2)


def test_loci_that_differ_in_rate_widen_the_interval():
    rates = np.random.default_rng(1).gamma(1, 5, 60)
    uneven = fit(co.Loci(list(co.simulate("16 -t {t} -r 20 100", parameters={"t": rates}, random_seed=1))))
    assert (
        0.85
        < np.log(uneven.interval[1] / uneven.interval[0]) / (3.92 * stats.sem(rates) / rates.mean())
        < 1.4
    )


def test_data_without_variation_have_an_upper_limit_only():
    sample = co.Sample(["ACGT"] * 10)
    result = fit(sample, points=np.array([0.5, 1.0]))
    assert result.theta == result.interval[0] == 0
    assert 0.7 < result.interval[1] < 1.8
    assert result.curve.theta.tolist() == [0.5, 1.0]
    with pytest.raises(co.InputError, match="without variation"):
        fit(sample, fit_growth=True)
    with pytest.raises(co.InputError, match="one class"):
        fit(co.Sample(["AC", "AT", "GC"]), fit_growth=True)
    with pytest.raises(co.InputError, match="cannot handle the infinite-alleles"):
        co.mle(co.AlleleCounts([3, 2]), method="spectrum")


def test_a_star_bounds_growth_only_from_below():
    result = fit(co.Sample(np.eye(12, dtype=int).repeat(3, axis=1)), fit_growth=True)
    assert result.theta == result.growth == result.interval[1] == result.growth_interval[1] == math.inf
    assert result.growth_interval[0] > 10
    assert "do not bound" in result.notes[-1]


def repeated_mutation(seed, outgroup_distance=0.0):
    """Loci of 200 sites with θ = 4 each, in which every change of base is as likely as any other."""
    rng, samples = np.random.default_rng(seed), []
    for locus in simulated("20 -t 4 -r 20 200 -G 5", 500, seed):
        carriers, bases = locus.haplotypes.repeat(locus.counts, axis=0), np.zeros((21, 200), np.uint8)
        for column in carriers.T:
            bases[:20, rng.integers(200)] ^= column * np.uint8(rng.integers(1, 4))
        bases[20] = np.where(rng.random(200) < outgroup_distance, rng.integers(1, 4, 200), 0)
        samples.append(co.Sample(["".join("ACGT"[base] for base in row) for row in bases], root="21"))
    return co.Loci(samples)


def test_sites_with_three_alleles_restore_the_hidden_mutations():
    rng, samples, mutations = np.random.default_rng(1), [], 0
    for locus in simulated("12 -t 8", 600):
        bases, mutations = np.zeros((12, 180), np.uint8), mutations + locus.num_sites
        for column in locus.haplotypes.repeat(locus.counts, axis=0).T:
            bases[:, rng.integers(180)] ^= column * np.uint8(rng.choice([2, 2, 2, 1, 3]))
        samples.append(co.Sample(["".join(row) for row in np.array(list("ACGT"))[bases]]))
    plain, raised = (fit(co.Loci(samples), correct=correct) for correct in (False, True))
    restored, hidden = plain.mutations * (raised.theta / plain.theta - 1), mutations - plain.mutations
    assert hidden > 400
    # Both that count and the count of third alleles have about Poisson errors.
    assert restored == pytest.approx(hidden, abs=3 * math.sqrt(2.5 * hidden))


def test_a_distant_outgroup_does_not_hide_growth():
    data = repeated_mutation(1, outgroup_distance=0.15)
    low, high = fit(data, fit_growth=True).growth_interval
    assert low < 5 < high
    assert fit(data, fit_growth=True, correct=False).growth_interval[1] < low


def test_missing_calls_are_projected_and_the_spectrum_is_written(tmp_path):
    rows = ["1100", "0110", "0?10", "0?01", "0000"]
    spectrum = fit(co.Sample(rows, length=4)).spectrum
    assert (spectrum.n, spectrum.observed.tolist(), spectrum.sites) == (5, [2, 1, 0, 0], 3)
    spectrum = fit(co.Sample(["1100", "0110", "0?10", "??0?", "0001"], length=4)).spectrum
    # The sites have 1 of 4, 2 of 3, 2 of 5 and 1 of 4.
    assert spectrum.n == 3
    np.testing.assert_allclose(spectrum.observed, [0.75 + 0.6 + 0.75, 1 + 0.3])
    folded = fit(co.Sample(["AAAAC", "ACACA", "ACAAA", "ACCCA"])).spectrum
    for _ in range(2):
        folded.write(tmp_path / "a.fs")
        folded.write(tmp_path / "a_MAFpop0.obs")
    assert (tmp_path / "a.fs").read_text() == "5 folded\n1 3 1 0 0\n1 0 0 1 1\n"
    assert (
        tmp_path / "a_MAFpop0.obs"
    ).read_text() == "1 observations\nd0_0\td0_1\td0_2\td0_3\td0_4\n1\t3\t1\t0\t0\n"
    (tmp_path / "data.fasta").write_text(">a\nACGT\n>b\nACGA\n")
    with pytest.raises(co.InputError, match="force"):
        folded.write(tmp_path / "data.fasta")


def test_the_spectrum_is_the_first_picture():
    result = fit(co.Loci(simulated("12 -t 10 -G 5", 5)), fit_growth=True)
    bars = result.plot().patches
    assert [bar.get_height() for bar in bars] == result.spectrum.observed.tolist()
    assert result.plot(kind="profile").get_xlabel().startswith("growth")


def test_the_skyline_finds_a_step_in_substitutions_per_site():
    samples = [each.with_options(length=1000) for each in simulated("30 -t 10 -r 10 1000 -eN 0.1 0.2", 300)]
    history = spectrum_history(co.Loci(samples), OPTIONS)
    low, high = np.quantile(history.replicates, [0.025, 0.975], axis=0)
    after, before = history.times.searchsorted([0.0003, 0.0022]) - 1
    assert low[before] < 0.002 < high[before] < low[after] < 0.01 < high[after]
    assert history.times[0] == 0
    assert 0.0022 < history.times[-1] < 0.008
    assert history.p_value < 0.001


def test_the_skylines_test_and_band_hold_at_constant_size():
    histories = [spectrum_history(data, OPTIONS) for data in sets_of("10 -t 8 -r 8 100", 30, 4)]
    assert stats.kstest([each.p_value for each in histories], "uniform").pvalue > 0.003
    bands = np.hstack([np.quantile(each.replicates, [0.025, 0.975], axis=0) for each in histories])
    assert np.mean((bands[0] < 8) & (bands[1] > 8)) > 0.93


def log_width(result):
    return math.log(result.interval[1] / result.interval[0])


def test_repeated_mutation_is_not_taken_for_recombination(shared):
    sample = co.read(shared / "real" / "dolphin_dloop.fasta")
    assert co.mle(sample, method="spectrum").genealogies == 1
    assert co.mle(sample, method="spectrum", inheritance="mitochondrial").genealogies == 1
    assert co.mle(sample, inheritance="autosomal").genealogies > 3


def write_genome(path, *, rho, theta, length=1_000_000):
    """A contig of 16 sequences, as an unphased VCF."""
    scaled = {"sequence_length": length, "recombination_rate": rho / length, "population_size": 0.25}
    trees = msprime.sim_ancestry(8, random_seed=1, **scaled)
    path.write_text(msprime.sim_mutations(trees, theta / length, random_seed=2).as_vcf().replace("|", "/"))
    return path


def test_the_blocks_of_a_clonal_genome_are_not_independent(tmp_path):
    path = write_genome(tmp_path / "clonal.vcf", rho=0, theta=3000)
    streamed, whole = co.mle(co.read_tallies(path, ploidy=2)), co.mle(co.read(path, ploidy=2))
    assert streamed.theta == pytest.approx(whole.theta)
    assert log_width(streamed) == pytest.approx(log_width(whole), rel=0.1)
    assert "linked across the whole file" in streamed.notes[0]
    free = co.mle(co.read_tallies(write_genome(tmp_path / "free.vcf", rho=1000, theta=3000)))
    assert log_width(free) < log_width(streamed) / 3
    assert not any("linked" in note for note in free.notes)


@pytest.mark.parametrize("reader", [co.read_loci, co.read_tallies])
def test_cutting_a_locus_into_intervals_does_not_narrow_the_interval(reader, tmp_path):
    path = write_genome(tmp_path / "locus.vcf", rho=10, theta=100, length=20_000)
    (tmp_path / "tiles.bed").write_text("".join(f"1\t{at}\t{at + 1000}\n" for at in range(0, 20_000, 1000)))
    whole, tiles = co.mle(reader(path)), co.mle(reader(path, bed=tmp_path / "tiles.bed"))
    assert (tiles.loci, tiles.n, tiles.length) == (20, 320, 1000)
    assert 20 * tiles.theta == pytest.approx(whole.theta)
    assert log_width(tiles) == pytest.approx(log_width(whole), rel=0.05)


def test_distant_intervals_are_independent_loci(tmp_path):
    path = write_genome(tmp_path / "contig.vcf", rho=1000, theta=1000)
    (tmp_path / "far.bed").write_text("".join(f"1\t{at}\t{at + 5000}\n" for at in range(0, 10**6, 200_000)))
    assert [len(group) for group in neighbours(co.read_loci(path, bed=tmp_path / "far.bed"))] == [1] * 5
