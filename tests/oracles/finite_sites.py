"""Alignments from msprime whose sites mutate more than once, beside their true mutations."""

from typing import NamedTuple

import msprime
import numpy as np

import coalescent as co


class Simulated(NamedTuple):
    rows: np.ndarray
    ideal: co.Sample
    tmrca: float

    def sample(self, missing=0.0, ragged=False, seed=0, **options):
        """With a share of the bases missing, scattered or at the ends of the rows."""
        rng, rows = np.random.default_rng(seed), self.rows.copy()
        n, length = rows.shape
        if ragged:
            ends = rng.uniform(0, missing * length, (2, n, 1))
            rows[(np.arange(length) < ends[0]) | (np.arange(length)[::-1] < ends[1])] = "-"
        else:
            rows[rng.random(rows.shape) < missing] = "N"
        return co.Sample(["".join(row) for row in rows], **{"recombining": False} | options)


def mitochondrial(n, theta, length, shape, seed, growth=0.0, kappa=20):
    """``ideal`` has a column for every mutation that changed a base."""
    rng, model = np.random.default_rng(seed), msprime.HKY(kappa, [0.31, 0.30, 0.13, 0.26])
    silent = np.diag(model.transition_matrix) @ model.root_distribution
    rates = rng.gamma(shape, size=length)
    rates = msprime.RateMap(position=np.arange(length + 1), rate=theta / (1 - silent) * rates / rates.sum())
    demography = msprime.Demography.isolated_model([0.5], growth_rate=[growth])
    trees = msprime.sim_ancestry(n, ploidy=1, sequence_length=length, demography=demography, random_seed=seed)
    trees = msprime.sim_mutations(trees, rates, model=model, random_seed=seed + 10**9)
    rows = np.tile(rng.choice(list("ACGT"), length, p=model.root_distribution), (n, 1))
    for variant in trees.variants():
        rows[:, int(variant.site.position)] = np.array(variant.alleles)[variant.genotypes]
    changes, tree = (
        [each for each in trees.mutations() if each.derived_state != each.inherited_state],
        trees.first(),
    )
    carriers = np.zeros((n, len(changes) + 1), np.uint8)
    for column, change in enumerate(changes):
        carriers[list(tree.samples(change.node)), column] = 1
    return Simulated(rows, co.Sample(carriers, root="unknown", random_sample=True), tree.time(tree.root))
