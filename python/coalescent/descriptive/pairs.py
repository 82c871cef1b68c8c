"""How much each two populations differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent.descriptive.amova import DIFFERENCES, HAPLOTYPES, Units, ratio, variances
from coalescent.descriptive.randomness import Comparison, Randomness

MEASURES = {"phi_st": "Φ_ST", "f_st": "F_ST", "d_xy": "d_xy", "d_a": "d_a"}
Components = tuple[float, float]


@dataclass(frozen=True)
class Pair:
    """Two populations. Each measure has a permutation p-value, and one adjusted for all pairs by Holm's rule.

    Attributes
    ----------
    phi_st, f_st
        By AMOVA of the differences between sequences, and of the frequencies of haplotypes alone.
    d_xy, d_a
        The mean differences between the two, per locus, and the same less the mean of their π.
    """

    first: str
    second: str
    phi_st: float
    phi_st_p: float
    phi_st_p_adjusted: float
    f_st: float
    f_st_p: float
    f_st_p_adjusted: float
    d_xy: float
    d_xy_p: float
    d_xy_p_adjusted: float
    d_a: float
    d_a_p: float
    d_a_p_adjusted: float
    # The variances among and within the two, behind Φ_ST and F_ST. Loci are combined by their sums.
    _components: tuple[Components, Components] = field(repr=False)


def compare_pairs(
    labels: Sequence[str], sizes: Integers, sums: tuple[Floats, Floats], units: Units, randomness: Randomness
) -> tuple[Pair, ...]:
    """``sums`` has the summed distances between the sequences of each two populations, by both measures."""
    rows, comparisons = [], []
    members = [units.of(population) for population in range(len(labels))]
    for first, second in combinations(range(len(labels)), 2):
        both = sizes[[first, second]]
        differences, haplotypes = (each[np.ix_([first, second], [first, second])] for each in sums)
        d_xy = float(differences[0, 1] / both.prod())
        within = [ratio(differences[side, side], both[side] * (both[side] - 1)) for side in (0, 1)]
        components = variances(differences, both), variances(haplotypes, both)
        rows.append(_row(labels[first], labels[second], components, d_xy, d_xy - sum(within) / 2))
        comparisons.append(_comparison(*sorted([members[first], members[second]], key=len)))
    return _with_p_values(rows, randomness.permutation_p(units.measures, comparisons))


def _comparison(first: list[int], second: list[int]) -> Comparison:
    sizes = [len(first), len(second)]
    squares = [1 / size for size in sizes]
    net = [1 / math.prod(sizes) + 1 / max(size * (size - 1), 1) for size in sizes]
    scores = [(DIFFERENCES, squares), (HAPLOTYPES, squares), (DIFFERENCES, [1.0, 1.0]), (DIFFERENCES, net)]
    return Comparison(first + second, sizes, [sum(sizes)], scores)


def _row(
    first: str, second: str, components: tuple[Components, Components], d_xy: float, d_a: float
) -> dict[str, Any]:
    phi_st, f_st = (ratio(among, among + within) for among, within in components)
    values = dict(zip(MEASURES, (phi_st, f_st, d_xy, d_a), strict=True))
    return {"first": first, "second": second, "_components": components, **values}


def _with_p_values(rows: list[dict[str, Any]], p_values: Floats) -> tuple[Pair, ...]:
    for measure, column in zip(MEASURES, p_values.T, strict=True):
        column = np.where(np.isnan([row[measure] for row in rows]), np.nan, column)
        for row, p, adjusted in zip(rows, column.tolist(), holm(column).tolist(), strict=True):
            row |= {f"{measure}_p": p, f"{measure}_p_adjusted": adjusted}
    return tuple(Pair(**row) for row in rows)


def holm(p_values: Floats) -> Floats:
    """Holm's (1979) adjustment, which bounds the chance of any false finding among those that are not NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def fisher(p_values: Sequence[float]) -> float:
    """One p-value from those of independent tests."""
    from scipy.special import chdtrc

    logs = [math.log(p) for p in p_values if not math.isnan(p)]
    return float(chdtrc(2 * len(logs), -2 * sum(logs))) if logs else math.nan


def pairs_over_loci(loci: Sequence[Sequence[Pair]]) -> tuple[Pair, ...]:
    """Φ_ST and F_ST from the sums of the variances, the means of d_xy and d_a, and Fisher's p-values."""
    gathered: dict[frozenset[str], list[Pair]] = {}
    for pair in (pair for locus in loci for pair in locus):
        gathered.setdefault(frozenset((pair.first, pair.second)), []).append(pair)
    rows, p_values = [], []
    for pairs in gathered.values():
        phi_st, f_st = np.nansum([pair._components for pair in pairs], axis=0).tolist()
        net = [pair.d_a for pair in pairs if not math.isnan(pair.d_a)]
        means = sum(pair.d_xy for pair in pairs) / len(pairs), ratio(sum(net), len(net))
        rows.append(_row(pairs[0].first, pairs[0].second, (tuple(phi_st), tuple(f_st)), *means))
        p_values.append([fisher([getattr(pair, f"{measure}_p") for pair in pairs]) for measure in MEASURES])
    return _with_p_values(rows, np.array(p_values).reshape(-1, len(MEASURES)))
