"""Bias and coverage of the chain's estimates, on sequences with repeated mutations and missing bases."""

import argparse
import sys
from multiprocessing import Pool
from pathlib import Path

import numpy as np

import coalescent as co
from harness import inside, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from oracles.finite_sites import mitochondrial

QUANTITIES = ("θ", "TMRCA", "θ with growth", "growth")


def trial(seed: int, is_saturated: bool = False) -> tuple[float, float, list[float], list[bool]]:
    """The homoplasy, the share missing, each estimate over that of the true mutations, and its coverage."""
    rng = np.random.default_rng(seed)
    n, theta, growth = np.exp(rng.uniform(*np.log([(20, 60), (4, 25), (2, 100)]).T))
    growth *= seed % 2
    # Growth shortens the tree, and a larger θ keeps about as many mutations.
    theta *= (1 + growth) ** 0.4
    length, shape, missing = (
        rng.choice([300, 400, 1000]),
        rng.choice([0.05, 0.05, 0.1, 0.3]),
        rng.choice([0, 0.1, 0.2]),
    )
    if is_saturated:
        n, theta, length, shape = 60, 30 * (1 + growth) ** 0.5, 300, 0.05
    simulated = mitochondrial(round(n), theta, length, shape, seed, growth, kappa=rng.choice([10, 40]))
    options = {"random_seed": seed, "num_threads": 1, "random_sample": True}
    figures = []
    for sample, effort in (
        (simulated.sample(missing, rng.random() < 0.5, seed), {}),
        (simulated.ideal, {"draws": 1000}),
    ):
        fit = co.mle(sample, growth=growth, **options, **effort)
        age = co.ancestry(sample, growth=growth, mutation_rate=1, **options, **effort).tmrca_years
        both = co.mle(sample, fit_growth=True, **options, **effort)
        intervals = (fit.interval, age.interval, both.interval, both.growth_interval)
        figures.append(([fit.theta, age.median, both.theta, 1 + both.growth], intervals))
    truths = (theta, theta * simulated.tmrca, theta, growth)
    with np.errstate(invalid="ignore"):
        ratios = np.divide(figures[0][0], figures[1][0]).tolist()
    covered = [inside(truth, interval) for truth, interval in zip(truths, figures[0][1], strict=True)]
    return simulated.sample().treatment.homoplasy or 0.0, missing, ratios, covered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--processes", type=int)
    args = parser.parse_args()
    usual = range(args.seed, args.seed + args.data_sets)
    saturated = range(usual.stop, usual.stop + args.data_sets // 4)
    with Pool(args.processes) as pool:
        trials = pool.starmap(trial, [(seed, seed in saturated) for seed in (*usual, *saturated)], 1)
    homoplasy, missing, ratios, covered = map(np.array, zip(*trials, strict=True))
    groups = {
        "all": homoplasy >= 0,
        "h below 0.2": homoplasy < 0.2,
        "h from 0.2 to 0.4": (homoplasy >= 0.2) & (homoplasy < 0.4),
        "h from 0.4 to 0.55": (homoplasy >= 0.4) & (homoplasy < 0.55),
        f"h from 0.55 to {homoplasy.max():.2f}": homoplasy >= 0.55,
        "20% missing": missing == 0.2,
    }
    rows = []
    for name, chosen in groups.items():
        cells = zip(np.nanmedian(ratios[chosen], axis=0), covered[chosen].mean(axis=0), strict=True)
        rows.append([name, chosen.sum(), *(f"{ratio:.2f}; {share:.0%}" for ratio, share in cells)])
    table(["Data sets", "Number", *QUANTITIES], rows)


if __name__ == "__main__":
    main()
