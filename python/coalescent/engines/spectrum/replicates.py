"""How the spectrum would vary between repeats of the study, given the linkage that the data show.

A recombining locus varies about as the mean of several independent genealogies does. Their number comes from
the gametes within loci, the genealogies from the simulator, and the variance that results is then checked
against the differences between loci. The seed is fixed, so a result depends on the data alone.
"""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from statistics import NormalDist

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats, Integers, freeze
from coalescent.engines.spectrum.composite import Composite
from coalescent.engines.spectrum.counts import Counts
from coalescent.engines.spectrum.expected import History, expected_spectrum
from coalescent.models.demography import ExponentialGrowth, Skyline

Prior = tuple[tuple[float, float, float], ...]

SEED = 1
REPLICATES = 4000
# Large samples get fewer genealogies, each of which then serves several replicates.
GENEALOGY_CELLS, GENEALOGIES = 1_000_000, (500, 1000, 2000, REPLICATES)
# So do data of this many loci, whose mean is nearly normal and whose own spread checks its variance.
MANY_PIECES = 40
# With this many mutations, their counts measure a genealogy's branches.
MUTATIONS = 1e7
# A locus is worth 1 + slope × odds genealogies. The slope is this times the coefficient of variation of the
# mean pairwise time, and at least 1, as ``benches/spectrum_linkage.py`` finds.
SLOPE_PER_VARIATION = 10.0
# The log of the true variance over the simulated one is about this, since linkage is measured with error.
USUAL_EXCESS = 0.12
# Its priors, as (share, mean, sd). Loci often differ in their rates of mutation, which spreads their counts.
# They differ less often in the shape of their spectra, as by selection.
COUNT_PRIOR = ((0.72, 0.0, 0.15), (0.28, 0.8, 0.7))
SHAPE_PRIOR = ((0.88, USUAL_EXCESS, 0.2), (0.12, 0.5, 1.0))
# Without genotypes the simulation knows of no recombination, and from so many stretches on they alone decide.
FEWEST_STRETCHES = 5
# The counts of loci have heavy tails, so their variance is as uncertain as that of fewer normal numbers.
FREEDOM_PER_STRETCH = 0.7


def genealogies(composite: Composite, history: History, threads: int) -> tuple[Floats, float]:
    """For each replicate, the mutations that its genealogies lead one to expect in each class at θ = 1; and
    how many independent genealogies the data are worth.
    """
    counts, n = composite.counts, composite.counts.n
    carriers = np.arange(1, n)
    columns = np.vstack([composite.sorting, carriers * (n - carriers)]).T
    most = GENEALOGY_CELLS // n if counts.pieces < MANY_PIECES else min(GENEALOGY_CELLS // n, 1000)
    total = max((size for size in GENEALOGIES if size <= most), default=GENEALOGIES[0])
    batches = _few_branches(n, history, total) if n <= 100 else _branches(n, history, total, threads)
    drawn = np.vstack([batch @ columns for batch in batches])
    pairwise, classes = drawn[:, -1], drawn[:, :-1]
    # Each class is brought to its exact mean, or the error of these few would outweigh that of many loci.
    classes = classes * composite.expected(history) / np.maximum(classes.mean(axis=0), 1e-300)
    slope = max(SLOPE_PER_VARIATION * pairwise.std() / pairwise.mean(), 1.0)
    worth = counts.pieces * (1 + slope * (counts.odds_of_freedom or 0.0))
    if counts.apart:
        worth = min(worth, counts.apart[0] * (1 + slope * counts.apart[1]))
    return np.resize(classes, (REPLICATES, classes.shape[1])), float(worth)


def averaged(values: Floats, number: float) -> Floats:
    """Rows that vary as the mean of ``number`` independent rows does. It need not be whole."""
    stage = 0
    while number > 1:
        # Weights w and 1 − w divide the variance by this factor.
        factor = min(number, 2.0)
        weight = (1 + math.sqrt(2 / factor - 1)) / 2
        values = weight * values + (1 - weight) * values[_order(100 + stage)]
        number, stage = number / factor, stage + 1
    return values


def normal_scores(stream: int) -> Floats:
    """Evenly spaced quantiles of the standard normal, one for each replicate, in a ``stream``'s order."""
    return _normal_quantiles()[_order(stream)]


def skewed(scores: Floats, skewness: Floats | float) -> Floats:
    """Turns normal scores into those of a gamma law with this skewness (Wilson & Hilferty 1931)."""
    sixth = np.clip(skewness, -3, 3) / 6
    shifted = scores - sixth
    return np.asarray(shifted + sixth * shifted**2 + sixth**2 * shifted**3 / 3)


def degrees_of_freedom(shares: Floats) -> float:
    """Of a variance among stretches that hold these shares of the data."""
    return FREEDOM_PER_STRETCH * (1 / float(shares @ shares) - 1)


def excess(
    counts: Counts, residuals: Floats, shares: Floats, simulated_variance: float, prior: Prior, stream: int
) -> Floats:
    """A factor for each replicate's deviation, drawn from what the stretches' ``residuals`` say of it."""
    freedom = degrees_of_freedom(shares)
    if freedom < 0.05 or simulated_variance <= 0:
        return np.full(REPLICATES, math.exp(USUAL_EXCESS / 2))
    ratio = float(np.sum(residuals**2 / (1 - shares))) / simulated_variance
    logs = np.linspace(-14, 10, 4801)
    if counts.odds_of_freedom is None and freedom >= FREEDOM_PER_STRETCH * (FEWEST_STRETCHES - 1.5):
        log_prior = np.zeros_like(logs)
    else:
        parts = [math.log(share / sd) - ((logs - mean) / sd) ** 2 / 2 for share, mean, sd in prior]
        log_prior = np.logaddexp(*parts)
    log_density = log_prior - freedom / 2 * (logs + ratio * np.exp(-logs))
    below = np.exp(log_density - log_density.max()).cumsum()
    return np.asarray(np.exp(np.interp((_order(stream) + 0.5) / REPLICATES, below / below[-1], logs) / 2))


@cache
def _order(stream: int) -> Integers:
    order = np.random.default_rng([SEED, stream]).permutation(REPLICATES)
    freeze(order)
    return order


@cache
def _normal_quantiles() -> Floats:
    return np.array([NormalDist().inv_cdf((place + 0.5) / REPLICATES) for place in range(REPLICATES)])


@lru_cache(maxsize=16)
def _few_branches(n: int, history: History, total: int) -> tuple[Floats, ...]:
    """Small samples are often analysed by the hundred, and share their genealogies."""
    return tuple(_branches(n, history, total, 1))


def _branches(n: int, history: History, total: int, threads: int) -> Iterator[Floats]:
    """Batches of genealogies, each as its branch lengths by number of descendants, in any unit.

    A genealogy keeps its shape from one history to the next, so what is computed from it changes smoothly.
    """
    flags = ["-t", repr(MUTATIONS / float(expected_spectrum(n, history).sum()))]
    if isinstance(history, ExponentialGrowth):
        flags += ["-G", repr(history.rate)]
    if isinstance(history, Skyline):
        for time, size in zip(history.times, history.sizes, strict=True):
            flags += ["-eN", repr(time), repr(size)]
    simulator, spectrum = _core.Simulator(n, flags, SEED, 0), _core.Statistics([n], ["sfs"])
    batch = max(GENEALOGY_CELLS // n, 1)
    for first in range(0, total, batch):
        yield simulator.statistics(first, np.empty((min(batch, total - first), 0)), spectrum, threads)
