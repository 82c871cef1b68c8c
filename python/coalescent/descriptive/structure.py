"""A quick test of whether populations differ, which a model of one population does not allow for."""

import math
from dataclasses import dataclass

import numpy as np

from coalescent._util.checks import resolve_threads
from coalescent.descriptive.amova import DIFFERENCES, Units, among_populations
from coalescent.descriptive.randomness import Randomness
from coalescent.descriptive.variation import Variation
from coalescent.samples.sample import Sample

# The first permutations settle a p-value above PLAINLY_LARGE. Any other is measured afresh with many.
FEW_PERMUTATIONS, PLAINLY_LARGE, MANY_PERMUTATIONS = 199, 0.2, 19_999
MAX_DISTINCT, MAX_PERMUTED = 2000, 500


@dataclass(frozen=True)
class Structure:
    """Φ_ST by analysis of molecular variance, its permutation p-value, and the number of populations."""

    phi_st: float
    p: float
    populations: int


def measure_structure(sample: Sample, *, random_seed: int = 1) -> Structure | None:
    """Φ_ST as `describe` gives it, or None without two populations or without variation.

    The p-value is never below 0.00005. It comes from 500 sequences drawn at random where there are more, and
    Φ_ST comes from 2,000 where more than that are distinct.
    """
    if len(set(sample.populations or ())) < 2:
        return None
    variation = whole = Variation.of(sample)
    rng = np.random.default_rng(random_seed)
    if len(variation.cells) > MAX_DISTINCT:
        variation = _subsample(variation, MAX_DISTINCT, rng)
    if not 1 < len(variation.labels) < variation.n:
        return None
    units = Units.sequences(variation)
    phi_st = among_populations(units.sums(DIFFERENCES), variation.sizes, math.nan)[0].phi
    if math.isnan(phi_st):
        return None
    if whole.diploids is not None:
        units = Units.individuals(whole, rng.permutation(whole.diploids)[: MAX_PERMUTED // 2])
    elif variation.n > MAX_PERMUTED:
        units = Units.sequences(_subsample(variation, MAX_PERMUTED, rng))
    for permutations in (FEW_PERMUTATIONS, MANY_PERMUTATIONS):
        p = units.p_among_populations(
            Randomness(int(rng.integers(2**63)), resolve_threads(None), permutations)
        )
        if p > PLAINLY_LARGE:
            break
    return Structure(phi_st, p, len(whole.labels))


def _subsample(variation: Variation, n: int, rng: np.random.Generator) -> Variation:
    members = variation.members
    cells = np.searchsorted(np.cumsum(members), rng.choice(variation.n, n, replace=False), side="right")
    return variation.with_members(np.bincount(cells, minlength=members.size).reshape(members.shape))
