"""The coverage of estimates from dated sequences, and how often dates are refused, rightly or wrongly."""

import argparse
import sys
from pathlib import Path

import numpy as np

import coalescent as co
from harness import inside, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from oracles.histories import simulated

SITES, YEARS = 2000, 20
OPTIONS = {"num_threads": 1, "draws": 2400}


def refuses(analysis, sample: co.Sample, reason: str, **options) -> bool:
    try:
        analysis(sample, num_threads=1, draws=100, random_seed=1, **options)
    except co.InputError as error:
        if reason not in str(error):
            raise
        return True
    return False


def trial(seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    n, size, gained = np.exp(rng.uniform(*np.log([(20, 60), (5, 100), (3, 30)]).T))
    rate, ages = gained / SITES / YEARS, rng.uniform(0, YEARS, round(n))
    data = simulated(co.Skyline([0], [size]), ages, SITES, rate, seed)
    # Every second set knows only the year of each sample.
    years = {name: name.split("|")[1][:4] for name in data.names}
    sample = data.sample(dates=years if seed % 2 else "names")
    figures = {"Dated names were noticed": refuses(co.mle, data.sample(), "seem to end in")}
    try:
        past, is_given = co.ancestry(sample, random_seed=seed, **OPTIONS), False
    except co.InputError:
        # The user's rate is as far off as its standard deviation says.
        guess = rate * np.exp(0.3 * rng.normal())
        past, is_given = (
            co.ancestry(
                sample, site_mutation_rate=(1.046 * guess, 0.321 * guess), random_seed=seed, **OPTIONS
            ),
            True,
        )
    return figures | {
        "A rate was asked for": is_given,
        "The interval held the clock rate": inside(rate, past.clock_rate.interval),
        "The interval held the ancestor's date": inside(
            2020 - ages.min() - data.tmrca, past.tmrca_date.interval
        ),
        "The interval held θ": inside(size * rate * SITES, past.theta_posterior.interval),
    }


def null_trial(seed: int) -> dict[str, float]:
    """Contemporaries with random dates. Every second population grew a hundredfold."""
    rng = np.random.default_rng(seed)
    history = co.Skyline([0, 0.002], [0.1, 0.001]) if seed % 2 else co.Skyline([0], [0.005])
    data = simulated(history, np.zeros(rng.integers(20, 60)), SITES, 1.0, seed)
    data = data._replace(names=[f"{name}|{2020 - rng.uniform(0, YEARS):.2f}" for name in data.names])
    return {
        "Random dates in names stopped the analysis": refuses(co.mle, data.sample(), "seem to end in"),
        "Random dates were allowed to give a rate": not refuses(co.mle, data.sample(dates="names"), "signal"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1000)
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.data_sets)
    trials = [trial(seed) | null_trial(seed) for seed in seeds]
    rows = [[name, f"{np.mean([each[name] for each in trials]):.1%}"] for name in trials[0]]
    table(["Outcome", f"Of {args.data_sets} data sets"], rows)


if __name__ == "__main__":
    main()
