"""A first guess at θ, from which engines start."""

import numpy as np

from coalescent.samples.data import Data, num_mutations
from coalescent.samples.loci import Loci


def watterson(data: Data | Loci, growth: float = 0.0) -> tuple[float, float]:
    """Watterson's estimate, as a first guess, and about its sd in ln θ."""
    total = squares = 0.0
    for sample, rate in (
        zip(data.samples, data.rates, strict=True) if isinstance(data, Loci) else [(data, 1.0)]
    ):
        shrinking = _tree_length(sample.n, growth) / _tree_length(sample.n, 0.0) if growth else 1.0
        # Later terms change a guess too little to be worth their memory.
        terms = rate * shrinking / np.arange(1, min(sample.n, 10**6))
        total, squares = total + float(terms.sum()), squares + shrinking * float(terms @ terms)
    mutations = num_mutations(data)
    return mutations / total, float(np.sqrt(1 / max(mutations, 1) + squares / total**2))


def _tree_length(n: int, growth: float) -> float:
    """Roughly, with the number of lineages falling at its mean rate."""
    hazards = np.geomspace(1e-3 / n, 10, 200)
    times = np.log1p(growth * hazards) / growth if growth else hazards
    return float(np.trapezoid(n / (n - (n - 1) * np.exp(-hazards)) - 1, times))
