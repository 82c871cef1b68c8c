"""Simulated loci for the studies of the frequency spectrum, under infinite sites or HKY with gamma rates."""

import numpy as np

import coalescent as co
from coalescent import _core
from coalescent.samples.sample import Sample

FREQUENCIES = (0.3, 0.2, 0.2, 0.3)


def infinite_sites(rng, loci, n, theta, rho, growth=0.0):
    command = f"{n} -t {theta} -r {rho} 1000 -G {growth}"
    return list(co.simulate(command, loci, random_seed=int(rng.integers(1, 2**31)), num_threads=1))


def kimura(rng, loci, n, theta, rho, growth=0.0, *, kappa, alpha, length=1000):
    """The bases of each locus, as a matrix of 0 to 3, with equal frequencies and a gamma rate at each site.

    A mutation then flips the same bits of whatever base it meets, so those of our simulator can be laid on
    the sites in any order. That is much faster than msprime.
    """
    flags = f"-t {theta} -r {rho} {length} -G {growth}".split()
    simulator = _core.Simulator(n, flags, int(rng.integers(1, 2**31)), 0)
    for carriers, positions in simulator.sequences(0, [[]] * loci, 1):
        ends = _rates(rng, alpha, length).cumsum()
        flips = rng.choice([2, 1, 3], len(positions), p=np.array([kappa, 1, 1]) / (kappa + 2))
        bases = np.tile(rng.integers(4, size=length, dtype=np.uint8), (n, 1))
        np.bitwise_xor.at(
            bases.T, ends.searchsorted(positions * ends[-1]), (carriers * flips).T.astype(np.uint8)
        )
        yield bases


def hky(rng, n, theta, rho, growth=0.0, *, kappa, alpha, length=1000):
    """The same for one locus from msprime, with unequal frequencies."""
    import msprime

    demography = msprime.Demography()
    # With one copy each and a size of ½, time is in 4N generations.
    demography.add_population(initial_size=0.5, growth_rate=growth)
    ancestry, mutations = rng.integers(1, 2**31, 2)
    trees = msprime.sim_ancestry(
        n,
        ploidy=1,
        demography=demography,
        sequence_length=length,
        recombination_rate=rho / length,
        random_seed=ancestry,
    )
    model = msprime.HKY(kappa, equilibrium_frequencies=FREQUENCIES)
    # msprime's rate includes mutations that change nothing.
    changing = 1 - np.dot(FREQUENCIES, model.transition_matrix.diagonal())
    per_site = theta / length / changing * _rates(rng, alpha, length)
    rates = msprime.RateMap(position=np.arange(length + 1), rate=per_site)
    trees = msprime.sim_mutations(trees, rates, model=model, random_seed=mutations)
    bases = np.tile(rng.choice(4, length, p=FREQUENCIES), (n, 1))
    bases[:, trees.sites_position.astype(int)] = trees.genotype_matrix(alleles=tuple("ACGT")).T
    return bases


def _rates(rng, alpha, length):
    return rng.gamma(alpha, 1 / alpha, length) + 1e-12


def as_sample(bases, *, phased=True, missing=0.0, rng=None, **options):
    """Without phase, each two rows become one with IUPAC codes."""
    cells = 1 << bases
    if not phased:
        cells, options = cells[::2] | cells[1::2], options | {"ploidy": 2}
    if missing:
        cells = np.where(rng.random(cells.shape) < missing, 15, cells)
    letters = np.frombuffer(b"!ACMGRSVTWYHKDBN", np.uint8)[cells]
    return Sample([row.tobytes().decode() for row in letters], **options)
