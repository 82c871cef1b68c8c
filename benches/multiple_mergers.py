"""Is the manual's Beta-coalescent of use on star-like samples?

On small samples it is fitted exactly, and asked to tell its own data from Kingman's and from growth.
On larger ones, which say more about α, the question is whether the sampler can give their likelihood at all.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import coalescent as co

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from oracles.processes import beta_genealogies, manual_beta_coalescent, mutated

Beta = manual_beta_coalescent()
ALPHAS = (1.02, 1.25, 1.5, 1.75, 1.9999)
GROWTHS = (0, 3, 10, 30, 100)
# Half of χ² at 90%, since Kingman's coalescent lies on the boundary.
CRITICAL = 1.353


def beta_samples(n: int, alpha: float, sites: float, repeats: int) -> tuple[list[co.Sample], float]:
    """Samples with so many sites on average, and their θ."""
    trees, generations = beta_genealogies(n, alpha, 2000, 1)
    rate, rng = sites / np.mean([tree.total_branch_length for tree in trees]), np.random.default_rng(1)
    trees, _ = beta_genealogies(n, alpha, repeats, 2)
    return [co.Sample(mutated(tree, rate, rng)) for tree in trees], rate * generations


def kingman_samples(n: int, growth: float, sites: float, repeats: int) -> list[co.Sample]:
    pilot = co.simulate(f"{n} -t 1 -G {growth}", 2000, random_seed=1)
    theta = sites / np.mean([sample.num_sites for sample in pilot])
    return list(co.simulate(f"{n} -t {theta} -G {growth}", repeats, random_seed=2))


def highest(sample: co.Sample, guess: float, **model: object) -> float:
    """The log-likelihood at its best θ, from a parabola in ln θ."""
    logs = np.log(guess) + np.array([-0.5, 0, 0.5])
    values = co.likelihood_curve(sample, np.exp(logs), num_threads=1, random_seed=1, **model).log_likelihood
    parabola = np.polynomial.Polynomial.fit(logs, values, 2)
    return float(parabola(parabola.deriv().roots()[0]))


def fit(sample: co.Sample, lengths: dict[float, float]) -> tuple[float, float, float]:
    """The best α, and by how much it beats Kingman's coalescent at constant size and with growth."""
    by_alpha = [
        highest(sample, sample.num_sites / lengths[alpha], process=Beta(alpha), method="exact")
        for alpha in ALPHAS
    ]
    options = {
        "correct": False,
        "random_sample": True,
        "standard_error": 0.05,
        "random_seed": 1,
        "num_threads": 1,
    }
    growing = max(co.mle(sample, growth=growth, **options).log_likelihood for growth in GROWTHS)
    return ALPHAS[np.argmax(by_alpha)], max(by_alpha) - by_alpha[-1], max(by_alpha) - growing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=40)
    repeats, n, sites = parser.parse_args().repeats, 20, 6
    lengths = {alpha: sites / beta_samples(n, min(alpha, 1.99), sites, 1)[1] for alpha in ALPHAS}
    truths = {
        "Beta, α = 1.25": beta_samples(n, 1.25, sites, repeats)[0],
        "Kingman": kingman_samples(n, 0, sites, repeats),
        "growth 30": kingman_samples(n, 30, sites, repeats),
    }
    for name, samples in truths.items():
        alphas, over_kingman, over_growth = np.transpose([fit(s, lengths) for s in samples if s.num_sites])
        print(
            f"{name}: α {alphas.mean():.2f} (sd {alphas.std():.2f}); of {alphas.size}, "
            f"{np.sum(over_kingman > CRITICAL)} reject Kingman "
            f"and {np.sum(over_growth > CRITICAL)} beat growth",
            flush=True,
        )
    for n, sites in ((50, 15), (100, 30)):
        samples, theta = beta_samples(n, 1.25, sites, 5)
        runs = (
            co.likelihood(s, theta, process=Beta(1.25), method="sd", draws=5000, random_seed=1, num_threads=1)
            for s in samples
        )
        print(f"n = {n}: (sites, ESS of 5,000 draws)", [(run.mutations, round(run.ess)) for run in runs])


if __name__ == "__main__":
    main()
