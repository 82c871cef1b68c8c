"""The rank of the truth in the posterior of `migration`, on data simulated from the prior."""

import argparse

import numpy as np
from scipy import stats

import coalescent as co
from harness import table
from migration_inputs import loci, populations

THETA, FLOW, SPLIT = stats.lognorm(0.7, scale=3), stats.lognorm(1, scale=0.7), stats.lognorm(0.8, scale=2)
DESIGNS = [
    (2, "full", False),
    (3, "full", False),
    (4, "symmetric", False),
    (5, "island", False),
    (2, "full", True),
]


def ranks(count, pattern, split, rng):
    """Of each parameter, as the share of the draws below it."""
    thetas, flows = THETA.rvs(count, rng), FLOW.rvs((count, count), rng)
    flows = {"symmetric": np.triu(flows) + np.triu(flows, 1).T, "island": 0 * flows + flows[0, 0]}.get(
        pattern, flows
    )
    before = {"split": SPLIT.rvs(None, rng), "ancestral_theta": THETA.rvs(None, rng)} if split else {}
    trace = co.migration(
        loci(populations(thetas, flows, **before), [max(12 // count, 3)] * count, 1, rng),
        pattern=pattern,
        split=split,
        theta_prior=THETA,
        migration_prior=FLOW,
        split_prior=SPLIT if split else None,
        draws=4000,
        random_seed=int(rng.integers(2**31)),
        num_threads=1,
    ).trace
    truths = {f"theta_p{place}": theta for place, theta in enumerate(thetas)}
    truths |= {f"migration_p{j}_to_p{i}": flow for (i, j), flow in np.ndenumerate(flows)} | {
        "migration": flows[0, 0]
    }
    truths |= {"split_time": before.get("split"), "ancestral_theta": before.get("ancestral_theta")}
    return [np.mean(trace[name] < truth) for name, truth in truths.items() if name in trace]


def row(design, data_sets):
    rng = np.random.default_rng(DESIGNS.index(design))
    shares = np.array([ranks(*design, rng) for _ in range(data_sets)])
    least = min(stats.kstest(column, "uniform").pvalue for column in shares.T)
    covered = [f"{np.mean(abs(shares - 0.5) < level / 2):.1%}" for level in (0.5, 0.95)]
    name = f"{design[0]}, {design[1]}" + ", with a split" * design[2]
    return (
        name,
        data_sets,
        shares.shape[1],
        f"{shares.mean():.3f}",
        *covered,
        f"{min(least * shares.shape[1], 1):.2f}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=80)
    data_sets = parser.parse_args().data_sets
    table(
        [
            "Populations",
            "Data sets",
            "Parameters",
            "Mean rank",
            "50% covers",
            "95% covers",
            "p of uniform ranks",
        ],
        (row(design, data_sets) for design in DESIGNS),
    )
