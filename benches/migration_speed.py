"""The CPU time of `migration` under its defaults, and the effective draws of its slowest parameter."""

import time

import numpy as np

import coalescent as co
from coalescent.engines.mcmc.diagnostics import diagnose
from harness import figure, table
from migration_inputs import loci, populations

UNEQUAL = np.array([[0, 2], [0.5, 0]])
CASES = {
    "2 × 25 sequences, 1 locus": (populations([10, 10], UNEQUAL), [25] * 2, 1),
    "2 × 25, 5 loci": (populations([10, 10], UNEQUAL), [25] * 2, 5),
    "2 × 25, 1 locus, `--split`": (populations([10, 10], UNEQUAL, 5, 10), [25] * 2, 1),
    "2 × 25, 1 locus, 4Nm = 100": (populations([5, 5], 100), [25] * 2, 1),
    "7 × 57, 1 locus, islands with 4Nm = 1": (populations([3] * 7, 1), [57] * 7, 1),
}


def row(name):
    data, began = loci(*CASES[name], np.random.default_rng(1), repeats=True), time.process_time()
    result = co.migration(data, split="split" in name, random_seed=1, num_threads=1)
    seconds = time.process_time() - began
    drawn = [
        values
        for key, values in result.trace.items()
        if key.startswith(("theta_", "migration_", "split", "anc")) or key == "migration"
    ]
    return (
        name,
        figure(result.draws),
        figure(seconds),
        figure(min(diagnose(each).bulk_ess for each in drawn) / seconds),
    )


if __name__ == "__main__":
    table(["Data", "Sweeps", "CPU seconds", "Effective draws a second"], map(row, CASES))
