"""The diversity of one population, or of all sequences together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from coalescent._util.arrays import Integers
from coalescent.descriptive.neutrality import Outcome, as_fields
from coalescent.descriptive.variation import Variation


@dataclass(frozen=True)
class Diversity:
    """One row of the table. What is undefined is NaN, or None for a count.

    Attributes
    ----------
    n, sites
        The sequences, and the sites, variable or not, at which two or more of them have a value.
    haplotypes, private_haplotypes, haplotype_diversity
        At the columns in which every sequence of the whole sample has a value.
    segregating_sites, pi, theta_w
        S, the mean number of differences, and Watterson's θ, per locus. Each column counts by the sequences
        that have a value in it. The deviations of π and θ include the randomness of the genealogy.
    tested_sites
        The segregating sites at which all of these sequences have a value. The tests use only those.
    """

    n: float
    sites: float | None = None
    haplotypes: float | None = None
    private_haplotypes: float | None = None
    haplotype_diversity: float = math.nan
    haplotype_diversity_sd: float = math.nan
    segregating_sites: float | None = None
    pi: float = math.nan
    pi_sd: float = math.nan
    pi_per_site: float = math.nan
    pi_per_site_sd: float = math.nan
    theta_w: float = math.nan
    theta_w_sd: float = math.nan
    theta_w_per_site: float = math.nan
    theta_w_per_site_sd: float = math.nan
    tested_sites: float | None = None
    tajimas_d: float = math.nan
    tajimas_d_p: float = math.nan
    fus_fs: float = math.nan
    fus_fs_p: float = math.nan
    fu_li_d_star: float = math.nan
    fu_li_d_star_p: float = math.nan
    fu_li_f_star: float = math.nan
    fu_li_f_star_p: float = math.nan
    r2: float = math.nan
    r2_p: float = math.nan
    fay_wu_h: float = math.nan
    fay_wu_h_p: float = math.nan
    raggedness: float = math.nan
    raggedness_p: float = math.nan


def of_haplotypes(haplotypes: Variation, private: int | None) -> dict[str, Any]:
    """The fields that follow from the copies of each haplotype. The variance is Nei's (1987, eq. 8.12)."""
    n, found = haplotypes.n, {"haplotypes": len(haplotypes.cells), "private_haplotypes": private}
    if n < 2:
        return found
    shares = haplotypes.copies / n
    squares, cubes = float((shares**2).sum()), float((shares**3).sum())
    variance = 2 * (2 * (n - 2) * (cubes - squares**2) + squares - squares**2) / (n * (n - 1))
    deviation = {"haplotype_diversity_sd": math.sqrt(max(variance, 0))}
    return {**found, **haplotypes.statistics("haplotype_diversity"), **deviation}


def of_sites(variation: Variation, sites: int | None) -> dict[str, Any]:
    """The fields that follow from the alleles at each site. The variances are Tajima's (1983, 1989)."""
    n = variation.n
    if n < 2 or sites == 0:
        return {}
    found = variation.statistics("ss", "pi", "thetaW")
    pi, theta = found["pi"], found["thetaW"]
    inverses = 1 / np.arange(1, n)
    a1, a2 = float(inverses.sum()), float(inverses @ inverses)
    pi_variance = (n + 1) / (3 * (n - 1)) * pi + 2 * (n * n + n + 3) / (9 * n * (n - 1)) * pi**2
    per_locus = {
        "pi": (pi, math.sqrt(pi_variance)),
        "theta_w": (theta, math.sqrt((a1 * theta + a2 * theta**2) / (a1**2 + a2))),
    }
    varies = (variation.allele_counts > 0).sum(axis=0) > 1
    row: dict[str, Any] = {
        "sites": sites,
        "segregating_sites": int(found["ss"]),
        "tested_sites": int((varies & variation.complete).sum()),
    }
    for name, (value, sd) in per_locus.items():
        row |= {name: value, f"{name}_sd": sd}
        if sites is not None:
            row |= {f"{name}_per_site": value / sites, f"{name}_per_site_sd": sd / sites}
    return row


def private_haplotypes(members: Integers) -> list[int]:
    """For each population, the haplotypes that no other has."""
    present = members > 0
    return [int(count) for count in present[present.sum(axis=1) == 1].sum(axis=0)]


def mean_over_loci(rows: Sequence[Diversity], tests: dict[str, Outcome]) -> Diversity:
    """Each field's mean over the loci that define it, and for a deviation that of the mean."""
    means: dict[str, Any] = {}
    for name in (field.name for field in fields(Diversity) if not field.name.endswith("_p")):
        values = np.array([getattr(row, name) for row in rows], np.float64)
        # A figure per site is that of the loci laid end to end.
        weights = np.array([row.sites or 0 if "per_site" in name else 1 for row in rows])[~np.isnan(values)]
        if weights.size:
            terms = values[~np.isnan(values)] * weights
            total = np.linalg.norm(terms) if name.endswith("_sd") else terms.sum()
            means[name] = float(total / weights.sum())
    return Diversity(**(means | as_fields(tests)))
