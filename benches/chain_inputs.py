"""The alignments for the benchmarks of the Markov chain."""

from pathlib import Path

import msprime
import numpy as np
from scipy.stats import gamma

# Other people's alignments, which are kept outside the project.
REAL = Path(__file__).resolve().parents[2] / "shared" / "data"


def alignment(
    path: Path,
    *,
    sites: int,
    mutations: float,
    ages: np.ndarray,
    size: float = 1.0,
    growth: float = 0.0,
    alpha: float,
    seed: int = 1,
) -> Path:
    """Writes FASTA under HKY with gamma rates. A pair meets at rate 1/size, and names end in dates."""
    demography = msprime.Demography.isolated_model([size], growth_rate=[growth])
    samples = [msprime.SampleSet(1, time=age) for age in ages]
    trees = msprime.sim_ancestry(
        samples, ploidy=1, demography=demography, sequence_length=sites, random_seed=seed
    )
    rng, frequencies = np.random.default_rng(seed), [0.3, 0.25, 0.15, 0.3]
    rates = gamma.ppf(rng.uniform(size=sites), alpha)
    rates *= mutations / (rates.sum() * trees.first().total_branch_length)
    model = msprime.HKY(15, equilibrium_frequencies=frequencies)
    rate_map = msprime.RateMap(position=np.arange(sites + 1), rate=rates)
    trees = msprime.sim_mutations(trees, rate_map, model=model, random_seed=seed + 10**6)
    reference = "".join(rng.choice(list("ACGT"), sites, p=frequencies))
    with path.open("w") as file:
        for index, bases in enumerate(trees.alignments(reference_sequence=reference)):
            file.write(f">s{index}_{2024 - ages[index]:.4f}\n{bases}\n")
    return path


def star(folder: Path, tips: int = 160) -> Path:
    """Like a COI barcode of a marine species: about 120 of 650 sites vary among 160 sequences."""
    path = folder / f"star_{tips}.fasta"
    return alignment(path, sites=650, mutations=1.45 * tips, ages=np.zeros(tips), growth=2000, alpha=0.2)


def mitochondria(folder: Path, tips: int = 1000) -> Path:
    """Like whole human mitochondrial genomes, of which two differ at about 40 sites."""
    path = folder / f"mitochondria_{tips}.fasta"
    return alignment(path, sites=16_569, mutations=5 * tips, ages=np.zeros(tips), growth=1000, alpha=0.2)


def outbreak(folder: Path, tips: int) -> Path:
    """Viral genomes that were sampled evenly over a year, with 0.8 mutations for each."""
    ages = np.random.default_rng(1).integers(365, size=tips) / 365
    path = folder / f"outbreak_{tips}.fasta"
    return alignment(path, sites=10_000, mutations=0.8 * tips, ages=ages - ages.min(), size=2, alpha=1.0)
