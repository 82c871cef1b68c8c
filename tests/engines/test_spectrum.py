"""The expected spectrum, the counting of the data, and the measure of linkage."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import msprime
import numpy as np
import pytest
from scipy import special, stats

import coalescent as co
from coalescent.alignments.coverage import Coverage
from coalescent.engines.spectrum import counts as counting
from coalescent.engines.spectrum.composite import Composite
from coalescent.engines.spectrum.counts import count
from coalescent.engines.spectrum.expected import expected_spectrum, growth_waits, piecewise_waits, waits
from coalescent.engines.spectrum.linkage import Markers, freedom
from coalescent.engines.spectrum.replicates import REPLICATES, averaged
from coalescent.models.demography import ConstantSize, ExponentialGrowth, Skyline

BOTTLENECK = Skyline([0, 0.05, 0.15], [1, 0.1, 2])


def textbook_spectrum(n, wait):
    """From the mean time with k lineages, whose alternating sum is done in exact fractions."""
    rates = {j: j * (j - 1) for j in range(2, n + 1)}
    reached = [
        sum(
            wait[j] * math.prod(Fraction(rates[i], rates[i] - rates[j]) for i in range(k, n + 1) if i != j)
            for j in range(k, n + 1)
        )
        for k in range(2, n + 1)
    ]
    spans = {k: now - before for k, now, before in zip(rates, reached, [*reached[1:], 0], strict=True)}
    return [
        float(
            sum(k * spans[k] * Fraction(math.comb(n - b - 1, k - 2), math.comb(n - 1, k - 1)) for k in rates)
        )
        for b in range(1, n)
    ]


@pytest.mark.parametrize("n", [2, 3, 4, 51, 5000])
def test_constant_size_gives_one_over_the_carriers(n):
    np.testing.assert_allclose(expected_spectrum(n, ConstantSize()), 1 / np.arange(1, n), rtol=1e-11)


@pytest.mark.parametrize("history", [ExponentialGrowth(10), ExponentialGrowth(1e6), BOTTLENECK])
def test_the_recursion_equals_the_textbook_sum(history):
    wait = {j: Fraction(value) for j, value in enumerate(waits(30, history), 2)}
    np.testing.assert_allclose(expected_spectrum(30, history), textbook_spectrum(30, wait), rtol=1e-9)


@pytest.mark.parametrize("history", [ExponentialGrowth(1e4), BOTTLENECK])
def test_a_large_sample_projects_to_a_small_one(history):
    large, carriers = expected_spectrum(3000, history), np.arange(1, 3000)
    projected = [stats.hypergeom.pmf(k, 3000, carriers, 6) @ large for k in range(1, 6)]
    np.testing.assert_allclose(projected, expected_spectrum(6, history), rtol=1e-8)


def test_waits_and_their_slopes():
    rates = np.array([2.0, 30, 500])
    for growth in (1.0, 40.0, 1e6):
        values, slopes = growth_waits(rates, growth)
        np.testing.assert_allclose(
            values, np.exp(rates / growth) * special.exp1(rates / growth) / growth, 1e-12
        )
        np.testing.assert_allclose(
            slopes, (growth_waits(rates, growth * 1.000001)[0] - values) / growth * 1e6, 1e-5
        )
    starts, sizes = np.array(BOTTLENECK.times), np.array(BOTTLENECK.sizes)
    values, slopes = piecewise_waits(rates, starts, sizes)
    moved = piecewise_waits(rates, starts, sizes * np.exp(1e-7 * np.eye(3)))[0]
    np.testing.assert_allclose(slopes.T, (moved - values) * 1e7, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("history", [ExponentialGrowth(10), BOTTLENECK])
def test_spectra_agree_with_msprime(history):
    demography = msprime.Demography()
    demography.add_population(initial_size=0.5, growth_rate=getattr(history, "rate", 0))
    for time, size in zip(getattr(history, "times", ()), getattr(history, "sizes", ()), strict=True):
        demography.add_population_parameters_change(time, initial_size=size / 2)
    replicates = msprime.sim_ancestry(
        8,
        ploidy=1,
        demography=demography,
        sequence_length=100,
        recombination_rate=0.3,
        num_replicates=1500,
        random_seed=1,
    )
    drawn = np.array(
        [each.allele_frequency_spectrum(mode="branch", polarised=True)[1:-1] for each in replicates]
    )
    errors = (drawn.mean(axis=0) - expected_spectrum(8, history)) / stats.sem(drawn)
    assert np.abs(errors).max() < 3.5


@pytest.mark.parametrize("root", ["zeros", "unknown"])
def test_each_site_is_expected_at_its_own_sample_size(root):
    rng, history = np.random.default_rng(2), ExponentialGrowth(5)
    cells = rng.choice(list("01?"), (9, 40), p=[0.5, 0.25, 0.25])
    sample = co.Sample(["".join(row) for row in cells], root=root, length=40)
    composite = Composite(count(sample))
    slow, seen = np.zeros((2, len(composite.observed)))
    for column in cells.T:
        called, ones = (column != "?").sum(), (column == "1").sum()
        for carriers, mean in enumerate(expected_spectrum(called, history), 1):
            place = (carriers if root == "zeros" else min(carriers, called - carriers)) - 1
            slow[place] += mean / 40
            seen[place] += carriers == ones
    np.testing.assert_allclose(composite.expected(history), slow)
    np.testing.assert_allclose(composite.expected_by_stretch(history)[0], slow)
    np.testing.assert_array_equal(composite.observed, seen)


def test_a_stream_is_kept_in_few_stretches_and_loses_nothing(monkeypatch):
    monkeypatch.setattr(counting, "STRETCH_MUTATIONS", 30)
    tallies = [each.with_options(length=100).tally for each in co.simulate("6 -t 5", 60, random_seed=1)]
    whole = sum(each.mutations.sum() for each in tallies)
    one_contig = count(replace(each, locus="1") for _ in range(20) for each in tallies)
    assert (one_contig.loci, one_contig.length, one_contig.total) == (1, 120_000, 20 * whole)
    assert 32 <= len(one_contig.mutations) <= 64
    many = count(replace(each, locus=f"{copy} {id(each)}") for copy in range(20) for each in tallies)
    assert (many.loci, many.length, many.total) == (1200, 100, 20 * whole)
    assert len(many.mutations) <= 512
    assert many.pieces == pytest.approx(1200) == many.exposure.sum()
    unknown = replace(tallies[0], locus="2", coverage=Coverage(None, 1.0))
    with pytest.raises(co.InputError, match="stated length"):
        count([tallies[0], unknown])


def test_the_rarest_gamete_without_phase_is_the_least_over_all_phases():
    rng = np.random.default_rng(3)
    for _ in range(40):
        doses = rng.integers(-1, 3, (7, 2)).astype(np.int8)
        called = doses[(doses >= 0).all(axis=1)]
        least = math.inf
        for flips in itertools.product([1, -1], repeat=len(called)):
            gametes = np.zeros((2, 2))
            for (a, b), flip in zip(called, flips, strict=True):
                np.add.at(gametes, ([a // 2, (a + 1) // 2], [b // 2, (b + 1) // 2][::flip]), 1)
            least = min(least, gametes.min())
        assert Markers(doses, 2, np.arange(2)).rarest()[0, 1] == least


def test_freedom_runs_from_one_genealogy_to_free_sites():
    loci = [co.simulate(f"20 -t 8 -r {rho} 1000", 20, random_seed=1) for rho in (0, 10, 500)]
    found = [freedom(map(Markers.of, each)) for each in loci]
    assert found[0] == 0
    assert 0.15 < found[1] < 0.4
    assert found[2] > 0.8


@pytest.mark.parametrize("number", [1, 1.4, 3, 37.5])
def test_averaging_keeps_the_mean_and_divides_the_variance(number):
    values = np.random.default_rng(4).normal(size=(REPLICATES, 30))
    means = averaged(values, number)
    np.testing.assert_allclose(means.mean(axis=0), values.mean(axis=0), atol=1e-12)
    assert means.var() == pytest.approx(values.var() / number, rel=0.03)
