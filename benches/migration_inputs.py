"""Samples from several populations, simulated by msprime."""

import msprime
import numpy as np

import coalescent as co

SITES = 1000


def populations(thetas, flows, split=None, ancestral_theta=None):
    """Time is in mutations per locus. ``flows[i][j]`` is 4Nm from j into i, or one number for all pairs."""
    model, count = msprime.Demography(), len(thetas)
    for place, theta in enumerate(thetas):
        model.add_population(name=f"p{place}", initial_size=theta / 2)
    model.migration_matrix = (1 - np.eye(count)) * flows / np.reshape(thetas, (-1, 1))
    if split is not None:
        model.add_population(name="before", initial_size=ancestral_theta / 2)
        model.add_population_split(split, derived=["p0", "p1"], ancestral="before")
    return model


def loci(model, sizes, count, rng, *, repeats=False):
    """Under infinite sites or, with ``repeats``, as 1,000 sites under HKY with κ = 10."""
    labels, samples = [f"p{place}" for place, size in enumerate(sizes) for _ in range(size)], []
    for tree_seed, mutation_seed in rng.integers(1, 2**31, (count, 2)):
        trees = msprime.sim_ancestry(
            dict(enumerate(sizes)), demography=model, ploidy=1, sequence_length=SITES, random_seed=tree_seed
        )
        changes = msprime.HKY(10) if repeats else msprime.BinaryMutationModel()
        trees = msprime.sim_mutations(
            trees, 1 / SITES, model=changes, discrete_genome=repeats, random_seed=mutation_seed
        )
        if repeats:
            rows = list(trees.alignments(reference_sequence="ACGT" * (SITES // 4)))
        else:
            rows = np.column_stack([trees.genotype_matrix().T, np.zeros(len(labels), int)])
        samples.append(co.Sample(rows, populations=labels, recombining=False, random_sample=True))
    return samples
