"""Analysis of molecular variance (Excoffier, Smouse and Quattro 1992), with permutation tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent.descriptive.randomness import Comparison, Randomness
from coalescent.descriptive.variation import Variation

# The two measures of distance: the sites at which two sequences differ, and whether they differ at all.
DIFFERENCES, HAPLOTYPES = 0, 1


@dataclass(frozen=True)
class Level:
    """One line of an AMOVA table.

    Attributes
    ----------
    source, df, sum_of_squares, variance, percent
        The level, its degrees of freedom, and its component of variance, which may be negative.
    statistic, phi, p
        The name of the level's fixation index, its value, and its permutation p-value.
    """

    source: str
    df: int
    sum_of_squares: float
    variance: float
    percent: float
    statistic: str | None
    phi: float
    p: float


@dataclass(frozen=True, eq=False)
class Units:
    """What is permuted.

    Attributes
    ----------
    measures
        For every two kinds of unit, both measures of their distance.
    members
        For each kind, the units from each population.
    """

    measures: Floats
    members: Integers

    @classmethod
    def sequences(cls, variation: Variation) -> Self:
        haplotypes = variation.haplotypes()[1]
        differ = haplotypes[:, None] != haplotypes
        return cls(np.stack([variation.distances(), differ], axis=-1), variation.members)

    @classmethod
    def individuals(cls, variation: Variation, diploids: Integers) -> Self:
        """For genotypes without phase, from each individual's two rows and population.

        The distance of two individuals depends only on their counts of each allele. Its sum of squares within
        populations differs from that of the sequences by a constant, so it gives the same test of Φ_ST.
        """
        used, rows = np.unique(diploids[:, :2], return_inverse=True)
        distances = replace(
            variation, cells=variation.cells[used], members=variation.members[used]
        ).distances()
        first, second = rows.reshape(-1, 2).T
        to_rows, own = distances[first] + distances[second], distances[first, second]
        between = to_rows[:, first] + to_rows[:, second] - own[:, None] - own
        members = diploids[:, [2]] == np.unique(diploids[:, 2])
        return cls(np.stack([between, np.zeros_like(between)], axis=-1), members.astype(np.int64))

    def sums(self, measure: int) -> Floats:
        """The sum of the distances from the units of each population to those of each."""
        members = self.members.astype(np.float64)
        return np.asarray(members.T @ np.ascontiguousarray(self.measures[..., measure]) @ members)

    def of(self, population: int) -> list[int]:
        return np.repeat(np.arange(len(self.members)), self.members[:, population]).tolist()

    def comparison(self, strata: Sequence[Sequence[int]]) -> Comparison:
        """The test of the sum of squares within populations, permuting units within each stratum of them."""
        lists = [[self.of(population) for population in stratum] for stratum in strata]
        sizes = [len(own) for stratum in lists for own in stratum]
        return Comparison(
            units=[unit for stratum in lists for own in stratum for unit in own],
            sizes=sizes,
            strata=[sum(map(len, stratum)) for stratum in lists],
            scores=[(DIFFERENCES, [1 / size for size in sizes])],
        )

    def p_among_populations(self, randomness: Randomness) -> float:
        # The last population is the one that need not be drawn.
        by_size = np.argsort(self.members.sum(axis=0), kind="stable").tolist()
        return float(randomness.permutation_p(self.measures, [self.comparison([by_size])])[0, 0])


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else math.nan


def _squares(sums: Floats, sizes: Integers) -> tuple[float, float]:
    """The sums of squares among and within populations. A count of differences is a squared distance."""
    within = (np.diag(sums) / (2 * sizes)).sum()
    return float(sums.sum() / (2 * sizes.sum()) - within), float(within)


def variances(sums: Floats, sizes: Integers) -> tuple[float, float]:
    """The components of variance among and within populations. They are NaN if none has two sequences."""
    n, populations = int(sizes.sum()), len(sizes)
    among, within = _squares(sums, sizes)
    within = ratio(within, n - populations)
    typical_size = (n - float(sizes @ sizes) / n) / (populations - 1)
    return (among / (populations - 1) - within) / typical_size, within


def among_populations(sums: Floats, sizes: Integers, p: float) -> tuple[Level, ...]:
    """The table for populations alone, with Φ_ST in its first line."""
    (among, within), squares = variances(sums, sizes), _squares(sums, sizes)
    phi_st = ratio(among, among + within)
    p = math.nan if math.isnan(phi_st) else p
    df = len(sizes) - 1, int(sizes.sum()) - len(sizes)
    return (
        Level("among populations", df[0], squares[0], among, 100 * phi_st, "Φ_ST", phi_st, p),
        Level("within populations", df[1], squares[1], within, 100 * (1 - phi_st), None, math.nan, math.nan),
    )


def _nested(sums: Floats, sizes: Integers, groupings: Integers) -> tuple[Floats, Floats]:
    """The three sums of squares and the three variances, for each row of groups by population."""
    n, populations, groups = sizes.sum(), len(sizes), groupings.max() + 1
    among, within = _squares(sums, sizes)
    in_groups, crowding, group_squares = np.zeros((3, len(groupings)))
    for group in range(groups):
        belongs = (groupings == group).astype(np.float64)
        size = belongs @ sizes
        in_groups += ((belongs @ sums) * belongs).sum(axis=1) / (2 * size)
        crowding += belongs @ sizes**2 / size
        group_squares += size**2
    squares = np.array([among + within - in_groups, in_groups - within, np.full_like(in_groups, within)])
    mean = squares / np.array([groups - 1, populations - groups, n - populations])[:, None]
    middle = (mean[1] - mean[2]) * (populations - groups) / (n - crowding)
    from_middle = middle * (crowding - sizes @ sizes / n) / (groups - 1)
    top = (mean[0] - mean[2] - from_middle) * (groups - 1) / (n - group_squares / n)
    return squares, np.array([top, middle, mean[2]])


def _p_among_groups(sums: Floats, sizes: Integers, groups: Integers, randomness: Randomness) -> float:
    """Whole populations are permuted among the groups, and the variance among groups is compared."""
    if not randomness.permutations:
        return math.nan
    observed = _nested(sums, sizes, groups[None])[1][:, 0]
    bar = observed[0] - 1e-9 * np.abs(observed).sum()
    rng, as_extreme, block = np.random.default_rng(randomness.next_seed()), np.int64(0), 2000
    for done in range(0, randomness.permutations, block):
        shuffled = rng.permuted(np.tile(groups, (min(block, randomness.permutations - done), 1)), axis=1)
        as_extreme += (_nested(sums, sizes, shuffled)[1][0] >= bar).sum()
    return float(randomness.p_value(np.asarray(as_extreme)))


def among_groups(
    sums: Floats, sizes: Integers, groups: Integers, p_st: float, units: Units, randomness: Randomness
) -> tuple[Level, ...]:
    """The table for groups of populations. There must be variation, and a degree of freedom at each level."""
    squares, components = (each[:, 0].tolist() for each in _nested(sums, sizes, groups[None]))
    (top, middle, within), total = components, sum(components)
    strata = [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]
    p_sc = float(randomness.permutation_p(units.measures, [units.comparison(strata)])[0, 0])
    p_ct = _p_among_groups(sums, sizes, groups, randomness)
    lines = (
        ("among groups", len(strata) - 1, "Φ_CT", ratio(top, total), p_ct),
        (
            "among populations within groups",
            len(sizes) - len(strata),
            "Φ_SC",
            ratio(middle, middle + within),
            p_sc,
        ),
        ("within populations", int(sizes.sum()) - len(sizes), "Φ_ST", ratio(top + middle, total), p_st),
    )
    return tuple(
        Level(
            source,
            df,
            square,
            variance,
            100 * ratio(variance, total),
            name,
            phi,
            math.nan if math.isnan(phi) else p,
        )
        for (source, df, name, phi, p), square, variance in zip(lines, squares, components, strict=True)
    )
