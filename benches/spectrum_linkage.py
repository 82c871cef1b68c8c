"""How many independent genealogies a recombining locus is worth, beside the number that its gametes suggest.

The true number is the variance of the total branch length without recombination over that with it.
"""

import numpy as np

import coalescent as co
from coalescent.engines.spectrum.composite import Composite
from coalescent.engines.spectrum.counts import count
from coalescent.engines.spectrum.replicates import genealogies
from coalescent.models.demography import growing_at
from harness import figure, table


def length_variance(n, growth, rho):
    sites = co.simulate(f"{n} -t 1e4 -G {growth} -r {rho} 200", 2000, random_seed=1).statistics(["ss"])["ss"]
    return sites.var() - sites.mean()


def row(n, growth, rho):
    loci = co.Loci(
        list(co.simulate(f"{n} -t {5 + 1.5 * growth} -G {growth} -r {rho} 1000", 100, random_seed=2))
    )
    suggested = genealogies(Composite(count(loci)), growing_at(growth), 1)[1] / 100
    return (
        n,
        growth,
        rho,
        *map(figure, np.array([length_variance(n, growth, 0) / length_variance(n, growth, rho), suggested])),
    )


if __name__ == "__main__":
    cases = [
        (n, growth, rho * (1 + 0.3 * growth)) for n in (12, 50) for growth in (0, 10) for rho in (3, 10, 30)
    ]
    table(["n", "growth", "ρ", "true", "suggested"], (row(*case) for case in cases))
