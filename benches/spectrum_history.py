"""How the skyline from the frequency spectrum covers the true size, and how its test of any change behaves.

Loci have 30 sequences, θ = 10 and ρ = 10. The truth of an epoch is the harmonic mean of the size over it. The
error and the band are factors.
"""

import numpy as np

import coalescent as co
from coalescent.engines.options import RunOptions
from coalescent.inference.spectrum import spectrum_history
from harness import table

SETS, THETA = 25, 10
HISTORIES = {
    "constant": ("", lambda time: np.ones_like(time)),
    "growth of 10": ("-G 10", lambda time: np.exp(-10 * time)),
    "fivefold rise": ("-eN 0.1 0.2", lambda time: np.where(time < 0.1, 1, 0.2)),
    "fivefold fall": ("-eN 0.2 5", lambda time: np.where(time < 0.2, 1, 5)),
}


def outcome(flags, size, loci, seed):
    samples = list(co.simulate(f"30 -t {THETA} -r 10 1000 {flags}", loci, random_seed=seed, num_threads=1))
    found = spectrum_history(co.Loci(samples), RunOptions.checked(num_threads=1))
    times = np.linspace(found.times[:-1], found.times[1:], 50) / THETA
    truth = THETA / np.mean(1 / size(times), axis=0)
    low, median, high = np.quantile(found.replicates, [0.025, 0.5, 0.975], axis=0)
    covered = np.mean((low <= truth) & (truth <= high))
    return (
        covered,
        np.abs(np.log(median / truth)).mean(),
        np.log(high / low).mean() / 2,
        found.p_value <= 0.05,
    )


def row(name, loci):
    covered, error, band, found = np.mean(
        [outcome(*HISTORIES[name], loci, seed + 1) for seed in range(SETS)], axis=0
    )
    return name, loci, f"{covered:.0%}", f"{np.exp(error):.2f}", f"{np.exp(band):.1f}", f"{found:.0%}"


if __name__ == "__main__":
    table(
        ["History", "Loci", "Epochs covered", "Error of the median", "Half of the band", "Change found"],
        (row(name, loci) for name in HISTORIES for loci in (1, 20)),
    )
