"""The likelihood under infinite alleles, in closed form."""

import math
from collections import Counter

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.samples.alleles import AlleleCounts


def ewens(alleles: AlleleCounts, thetas: Floats) -> Floats:
    """The log of Ewens' (1972) sampling formula: n! θ^K / (θ(θ+1)…(θ+n−1) Π j^aⱼ aⱼ!)."""
    spectrum = Counter(alleles.counts).items()
    constant = math.log(alleles.n) - sum(a * math.log(j) + math.lgamma(a + 1) for j, a in spectrum)
    values = np.array([constant - _log_rise(alleles.n, theta) for theta in thetas])
    return values + (alleles.num_alleles - 1) * np.log(thetas) if alleles.num_alleles > 1 else values


def _log_rise(n: int, theta: float) -> float:
    """Σ ln(1 + θ/k) over k < n. A difference of log-gammas would lose most of its digits at large n or θ."""
    head = min(n, 10_000)
    total = float(np.log1p(theta / np.arange(1, head)).sum())

    def integral(x: float) -> float:
        # With the midpoint rule's first correction.
        return (
            x * math.log1p(theta / x)
            + theta * math.log1p((x - head) / (head + theta))
            + theta / (24 * x * (x + theta))
        )

    return total + integral(n - 0.5) - integral(head - 0.5)
