"""Whether a sample's populations differ, which the one-population model does not allow for."""

from dataclasses import dataclass

import numpy as np

from coalescent._util.arrays import Alleles, Integers

PERMUTATIONS = 999
MAX_SEQUENCES = 600
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Structure:
    """Φ_ST by analysis of molecular variance (Excoffier et al. 1992), and its permutation p-value."""

    phi_st: float
    p: float
    populations: int

    @property
    def notes(self) -> tuple[str, ...]:
        note = (
            f"The {self.populations} populations differ (Φ_ST = {self.phi_st:.2f}, p = {self.p:.2g}), but "
            "the model is one population, so the pooled result may mislead. Analyse each apart with "
            "--by-population (in Python, sample.by_population())."
        )
        return (note,) * (self.p <= SIGNIFICANT)


def measure(
    haplotypes: Alleles, rows: Integers, counts: Integers, labels: tuple[str, ...]
) -> Structure | None:
    """From each row's haplotype, count and label. A large sample is stood for by a seeded subsample."""
    rng = np.random.default_rng(1)
    chosen = np.searchsorted(
        np.cumsum(counts), rng.choice(counts.sum(), min(counts.sum(), MAX_SEQUENCES), replace=False), "right"
    )
    _, groups, sizes = np.unique(np.array(labels)[chosen], return_inverse=True, return_counts=True)
    n, cells = len(chosen), haplotypes[rows[chosen]]
    indicators = ((cells == allele).astype(np.float32) for allele in range(4))
    distances = cells.shape[1] - sum((each @ each.T for each in indicators), np.zeros((n, n)))
    if not 1 < len(sizes) < n or not distances.any():
        return None

    def within(groups: Integers) -> float:
        members = np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])
        return sum(distances[each][:, each].sum() / (2 * len(each)) for each in members)

    observed, as_low, done = within(groups), 0, 0
    # Once so many are as low, the answer is plain (Besag and Clifford 1991).
    while done < PERMUTATIONS and as_low <= SIGNIFICANT * PERMUTATIONS:
        as_low, done = as_low + (within(rng.permutation(groups)) <= observed * (1 + 1e-12)), done + 1
    inside = observed / (n - len(sizes))
    between = (
        ((distances.sum() / (2 * n) - observed) / (len(sizes) - 1) - inside)
        * (len(sizes) - 1)
        / (n - sizes @ sizes / n)
    )
    return Structure(float(between / (between + inside)), float((1 + as_low) / (1 + done)), len(set(labels)))
