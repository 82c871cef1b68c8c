"""How often `migration` covers the truth, and finds gene flow, under its default priors."""

import argparse

import numpy as np

import coalescent as co
from harness import inside, table
from migration_inputs import loci, populations

THETA, SIZES = 5.0, [10, 10]
# The split in units of θ, the loci, and 4Nm each way.
SPLITS = [(0.05, 2, 0), (0.25, 1, 0), (1, 2, 0), (1, 2, 1)]


def fit(model, count, rng, **options):
    data, seed = loci(model, SIZES, count, rng), int(rng.integers(2**31))
    return co.migration(data, draws=6000, random_seed=seed, num_threads=1, **options)


def share(hits):
    return f"{np.mean(list(hits)):.1%}"


def coverage(flow, data_sets):
    rng = np.random.default_rng(round(10 * flow))
    fits = [fit(populations([THETA] * 2, flow), 2, rng) for _ in range(data_sets)]
    return (
        f"{flow:g}",
        data_sets,
        share(inside(THETA, theta.interval) for each in fits for theta in each.theta.values()),
        share(inside(flow, rate.interval) for each in fits for rate in each.migration),
        share(rate.estimable for each in fits for rate in each.migration),
    )


def evidence(design, data_sets):
    (time, count, flow), rng = design, np.random.default_rng(SPLITS.index(design))
    model = populations([THETA] * 2, flow, time * THETA, THETA)
    fits = [fit(model, count, rng, split=True) for _ in range(data_sets)]
    return (
        *(f"{flow:g}", f"{time:g}", count, data_sets),
        share(each.gene_flow.supported for each in fits),
        f"{np.median([each.gene_flow.cautious_factor for each in fits]):.2g}",
        share(inside(time * THETA, each.split_time.interval) for each in fits),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=50)
    data_sets = parser.parse_args().data_sets
    table(
        ["4Nm each way", "Data sets", "θ covered", "4Nm covered", "4Nm estimable"],
        (coverage(flow, data_sets) for flow in (0.1, 1, 10)),
    )
    table(
        [
            "4Nm each way",
            "Split, 4N generations",
            "Loci",
            "Data sets",
            "Gene flow supported",
            "Median cautious factor",
            "Split covered",
        ],
        (evidence(design, data_sets // 2) for design in SPLITS),
    )
