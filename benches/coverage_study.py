"""How often 95% intervals hold the truth, the size of the test for growth, and the error of three
estimates of θ.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy import stats

import coalescent as co
from harness import inside, mutated, table


def simulated(n, theta, growth, seed):
    """A sample, its TMRCA, and its mutations' ages."""
    trees = mutated(n, theta, growth, seed)
    sample = co.Sample(np.column_stack([trees.genotype_matrix().T, np.zeros(n, int)]))
    return sample, trees.max_root_time, trees.mutations_time, trees.diversity()


def trial(n, theta, growth, seed):
    sample, tmrca, ages, pi = simulated(n, theta, growth, seed)
    options = {"random_seed": seed, "standard_error": 0.03, "num_threads": 1}
    fit, past = co.mle(sample, growth=growth, **options), co.ancestry(sample, growth=growth, **options)
    found = {
        "θ is covered, growth known": inside(theta, fit.interval),
        "the TMRCA is covered, θ unknown": inside(tmrca, past.tmrca.interval),
    }
    if ages.size:
        joint = co.mle(sample, fit_growth=True, **options)
        found |= {
            "mutations' ages are covered, θ unknown": np.mean(
                [inside(true, age.interval) for true, age in zip(ages, past.mutation_ages, strict=True)]
            ),
            "θ is covered, growth fitted": inside(theta, joint.interval),
            "growth is covered": inside(growth, joint.growth_interval),
            "growth has no upper limit": joint.growth_interval[1] == np.inf,
            "constant size is rejected at 5%": joint.p_value < 0.05,
            "constant size is rejected at 1%": joint.p_value < 0.01,
        }
    if not growth:
        estimates = {"the MLE": fit.theta, "Watterson's": ages.size / (1 / np.arange(1, n)).sum(), "π": pi}
        found |= {
            f"relative squared error of {name}": (value / theta - 1) ** 2 for name, value in estimates.items()
        }
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=500)
    parser.add_argument("--cases", nargs="+", default=["30,5,0", "30,20,10"], metavar="N,THETA,GROWTH")
    args = parser.parse_args()
    cells = defaultdict(dict)
    for case in args.cases:
        n, theta, growth = map(float, case.split(","))
        results = defaultdict(list)
        for seed in range(1, args.data_sets + 1):
            for name, value in trial(int(n), theta, growth, seed).items():
                results[name].append(float(value))
        for name, values in results.items():
            cells[name][case] = f"{np.mean(values):.3f} ± {stats.sem(values):.3f}"
    table(
        ["n, θ, growth", *args.cases],
        ([name, *(row.get(case, "") for case in args.cases)] for name, row in cells.items()),
    )


if __name__ == "__main__":
    main()
