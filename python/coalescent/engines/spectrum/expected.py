"""The expected frequency spectrum of one population, exactly and for any number of sequences.

The spectrum is a weighted sum of the mean times to the first coalescence among 2, 3, … lineages, and the
weights follow a recursion that is free of the cancellation in the textbook formula (Polanski & Kimmel 2003).
Recombination changes none of these expectations.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent.models.demography import ConstantSize, ExponentialGrowth, Skyline

History = ConstantSize | ExponentialGrowth | Skyline

# The trapezoid rule in ln u for integrals against exp(−u). At this step its error is below that of rounding.
_STEP = 0.25
_NODES = np.exp(np.arange(-60, 4, _STEP))
_MASSES = _STEP * _NODES * np.exp(-_NODES)


def expected_spectrum(n: int, history: History) -> Floats:
    """The mean number of mutations with 1 to n − 1 carriers among n sequences, at θ = 1."""
    spectrum = np.zeros(n - 1)
    for wait, row in zip(waits(n, history), weights(n), strict=True):
        spectrum += wait * row
    return spectrum


def coalescence_rates(n: int) -> Floats:
    """The rates among 2, 3, … lineages, for as far as their weights, which fade as exp(−j²/2n), count."""
    lineages = np.arange(2.0, min(n, 20 + 10 * math.isqrt(n)) + 1)
    return np.asarray(lineages * (lineages - 1))


def weights(n: int) -> Iterator[Floats]:
    """For each of `coalescence_rates`, what its wait adds to each class of the spectrum."""
    balance = n - 2.0 * np.arange(1, n)
    row, following = np.full(n - 1, 6 / (n + 1)), 30 * balance / ((n + 1) * (n + 2))
    for j in range(2, len(coalescence_rates(n)) + 2):
        yield row
        earlier = (1 + j) * (n - j) / (2 * j - 1) * row
        row, following = following, (3 + 2 * j) / (j * (n + j + 1)) * (balance * following - earlier)


def waits(n: int, history: History) -> Floats:
    """The mean time to the first coalescence at each of `coalescence_rates`."""
    rates = coalescence_rates(n)
    if isinstance(history, Skyline):
        return piecewise_waits(rates, np.array(history.times), np.array(history.sizes))[0]
    if isinstance(history, ExponentialGrowth):
        return growth_waits(rates, history.rate)[0]
    return 1 / rates


def growth_waits(rates: Floats, growth: ArrayLike) -> tuple[Floats, Floats]:
    """The waits under each rate of growth, and their derivatives by it.

    With u the hazard so far, the wait is the integral of exp(−u) / (rate + growth · u).
    """
    inverse = 1 / (rates[:, None] + np.multiply.outer(growth, _NODES)[..., None, :])
    return inverse @ _MASSES, -(inverse * inverse) @ (_MASSES * _NODES)


def piecewise_waits(rates: Floats, starts: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """The waits under each row of ``sizes``, and along a last axis their derivatives by each ln size."""
    spans, sizes = np.diff(starts), sizes[..., None, :]
    hazards = rates[:, None] * spans / sizes[..., :-1]
    reached = np.ones((*hazards.shape[:-1], len(starts)))
    reached[..., 1:] = np.exp(-hazards.cumsum(axis=-1))
    within = reached * sizes / rates[:, None]
    within[..., :-1] *= -np.expm1(-hazards)
    later = within[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    slopes = within.copy()
    slopes[..., :-1] += hazards * later - reached[..., 1:] * spans
    return within.sum(axis=-1), slopes


def without_one(spectrum: Floats) -> Floats:
    """The mean spectrum, from 0 carriers to all, once a random sequence is left out."""
    n = len(spectrum) - 1
    carriers = np.arange(n)
    return (spectrum[:-1] * (n - carriers) + spectrum[1:] * (carriers + 1)) / n
