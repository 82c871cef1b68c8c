"""The mismatch distribution, beside its expectations under constant size and under exponential growth."""

import math
from dataclasses import dataclass

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent.descriptive.variation import Variation

MAX_DIFFERENCES = 5000
# The fit takes the best of these. At the last, the genealogy is all but a star.
GROWTH_RATES = np.concatenate([[0], np.logspace(-1, 6, 141)])


@dataclass(frozen=True, eq=False)
class Mismatch:
    """The shares of the pairs of sequences that differ at 0, 1, 2, … sites.

    Attributes
    ----------
    observed, constant_size, growing
        The shares seen, and those expected. Both expectations have the observed mean.
    growth, theta
        The rate of exponential growth, per 4N generations, and today's θ per locus, behind ``growing``.
    fitted
        Whether ``growth`` was fitted to this distribution, rather than given.
    """

    observed: Floats
    constant_size: Floats
    growing: Floats
    growth: float
    theta: float
    fitted: bool


def mismatch_of(variation: Variation, growth: float | None) -> Mismatch | None:
    """At the complete columns. None if they do not vary, or if two sequences differ at very many."""
    complete = variation.only(variation.complete)
    pairs = np.array(_core.mismatch(complete.cells, complete.copies.astype(float).tolist()))
    if not 1 < len(pairs) <= MAX_DIFFERENCES + 1:
        return None
    # A few classes more let the expected tails be seen.
    observed = np.append(pairs / pairs.sum(), np.zeros(2 + len(pairs) // 8))
    pi = float(observed @ np.arange(len(observed)))
    rates = GROWTH_RATES if growth is None else np.array([0, growth])
    thetas = pi / (2 * _mean_times(rates))
    expected = _expectations(len(observed), thetas, rates)
    # Pairs are not independent, so this is a composite likelihood: it gives an estimate, but no interval.
    best = int(np.argmax(np.log(np.maximum(expected, 1e-300)) @ observed)) if growth is None else 1
    return Mismatch(
        observed, expected[0], expected[best], float(rates[best]), float(thetas[best]), growth is None
    )


def _mean_times(rates: Floats) -> Floats:
    """The mean time to two lineages' ancestor, in 4N generations, by the trapezoid rule in its log hazard."""
    step = 0.25
    hazards = np.exp(np.arange(-36, 4, step))
    scaled = np.maximum(rates[:, None] * hazards / 2, 1e-300)
    times = np.log1p(scaled) / scaled * hazards / 2
    return np.asarray(times @ (step * hazards * np.exp(-hazards)))


def _expectations(classes: int, thetas: Floats, rates: Floats) -> Floats:
    """A row of expected shares for each θ and rate: Poisson laws, mixed over a pair's coalescence time."""
    # A Poisson law has the same width everywhere on the scale of its mean's square root.
    edges = np.linspace(0, math.sqrt(classes) + 4, 801) ** 2
    means, differences = (edges[1:] + edges[:-1]) / 2, np.arange(classes)
    log_factorials = np.cumsum(np.log(np.maximum(differences, 1)))
    poisson = np.exp(np.log(means)[:, None] * differences - means[:, None] - log_factorials)
    times = edges / (2 * thetas[:, None])
    scaled = np.clip(rates[:, None] * times, 1e-300, 100)
    still_apart = np.exp(-2 * times * (np.expm1(scaled) / scaled))
    return np.asarray(-np.diff(still_apart) @ poisson)
