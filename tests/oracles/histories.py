"""Alignments from msprime under a history of several sizes, with sampling times."""

from typing import NamedTuple

import msprime
import numpy as np

import coalescent as co

NEWEST = 2020


class Simulated(NamedTuple):
    rows: list[str]
    names: list[str]
    tmrca: float

    def sample(self, **options):
        return co.Sample(self.rows, names=self.names, recombining=False, random_sample=True, **options)

    def fasta(self, path):
        path.write_text("".join(f">{name}\n{row}\n" for name, row in zip(self.names, self.rows, strict=True)))
        return path


def simulated(history, ages, length, rate, seed):
    """The history's sizes are 4N generations, in the unit of its times, of the ages and of the rate per site.

    If the ages differ, each name ends in its date.
    """
    demography, model = msprime.Demography.isolated_model([history.sizes[0] / 2]), msprime.HKY(8)
    for time, size in zip(history.times[1:], history.sizes[1:], strict=True):
        demography.add_population_parameters_change(time, initial_size=size / 2)
    tips = [msprime.SampleSet(1, time=age, ploidy=1) for age in ages]
    trees = msprime.sim_ancestry(
        tips, ploidy=1, sequence_length=length, demography=demography, random_seed=seed
    )
    trees = msprime.sim_mutations(trees, rate, model=model, random_seed=seed + 10**9)
    rows = np.tile(np.random.default_rng(seed).choice(list("ACGT"), length), (len(ages), 1))
    for variant in trees.variants():
        rows[:, int(variant.site.position)] = np.array(variant.alleles)[variant.genotypes]
    names = [f"s{tip}|{NEWEST - age:.4f}" if np.ptp(ages) else f"s{tip}" for tip, age in enumerate(ages)]
    return Simulated(["".join(row) for row in rows], names, trees.max_root_time - min(ages))
