"""Bias, coverage, width and power of the estimates from the frequency spectrum.

Run as ``python benches/spectrum_coverage.py [DATA SETS] [main|harder]``. Half of the data sets are unphased,
and κ and α vary among them. A width is the mean interval over 3.92 sd of the estimates, on the scale of ln θ
or ln(1 + growth).
"""

import sys
from dataclasses import dataclass

import numpy as np

import coalescent as co
from coalescent.engines.options import RunOptions
from coalescent.engines.spectrum.composite import MAX_PACE
from coalescent.inference.spectrum import fit_spectrum
from coalescent.models.model import Model
from spectrum_loci import as_sample, kimura


@dataclass(frozen=True)
class Scenario:
    loci: int
    ratio: float
    growth: float = 0
    n: int = 30
    theta: float = 5
    length: int = 500
    missing: float = 0
    rate_spread: float = 0
    uneven_samples: bool = False

    def draw(self, rng, phased):
        kappa, alpha, samples = rng.uniform(2, 4), rng.choice([0.5, 1, 100]), []
        for _ in range(self.loci):
            rate = rng.gamma(self.rate_spread**-2, self.rate_spread**2) if self.rate_spread else 1
            n = 2 * rng.integers(4, self.n // 2 + 1) if self.uneven_samples else self.n
            model = (n, rate * self.theta, self.ratio * self.theta, self.growth)
            (bases,) = kimura(rng, 1, *model, kappa=kappa, alpha=alpha, length=self.length)
            samples.append(as_sample(bases, phased=phased, missing=self.missing, rng=rng))
        return co.Loci(samples)

    def __str__(self):
        usual = Scenario(0, -1, -1)
        return " ".join(f"{name}={value}" for name, value in vars(self).items() if value != vars(usual)[name])


STUDIES = {
    "main": [Scenario(loci, ratio) for loci in (1, 3, 10, 50) for ratio in (0, 1, 4)]
    + [Scenario(loci, ratio, 10, theta=10, length=1000) for loci in (1, 20) for ratio in (0, 4)],
    "harder": [
        Scenario(1, 0, theta=50, length=5000),
        Scenario(1, 1, theta=50, length=5000),
        Scenario(1, 4, theta=20, length=2000),
        Scenario(1, 1, theta=1.5),
        Scenario(5, 1, n=10),
        Scenario(10, 1, missing=0.2),
        Scenario(10, 1, uneven_samples=True),
        Scenario(10, 1, rate_spread=0.5),
        Scenario(20, 1, 10, n=20),
    ],
}


def covered(intervals, truth):
    return f"{np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])):.1%}"


def width(estimates, intervals):
    return f"{np.diff(intervals).mean() / (3.92 * estimates.std()):.2f}"


def study(scenario, sets, seed):
    rng, options, rows = np.random.default_rng(seed), RunOptions.checked(num_threads=1), []
    while len(rows) < sets:
        data = scenario.draw(rng, phased=len(rows) % 2 == 0)
        if any(sample.tally.mutations.size for sample in data.samples):
            known = fit_spectrum(data, Model.checked(growth=scenario.growth), options, 0.95)
            both = fit_spectrum(data, Model(fit_growth=True), options, 0.95)
            rows.append(
                [
                    known.theta,
                    *known.interval,
                    *both.interval,
                    both.growth,
                    *both.growth_interval,
                    both.p_value,
                ]
            )
    table = np.array(rows)
    paces = np.minimum(np.log1p(table[:, 5:8]), MAX_PACE)
    print(
        scenario,
        f"{table[:, 0].mean() / scenario.theta - 1:+.1%}",
        covered(table[:, 1:3], scenario.theta),
        width(np.log(table[:, 0]), np.log(table[:, 1:3])),
        covered(table[:, 3:5], scenario.theta),
        covered(table[:, 6:8], scenario.growth),
        width(paces[:, 0], paces[:, 1:]) if scenario.growth else "",
        f"{np.mean(table[:, 8] <= 0.05):.1%}",
        sep=" | ",
        flush=True,
    )
    return table


if __name__ == "__main__":
    sets, name = int(sys.argv[1]) if sys.argv[1:] else 400, sys.argv[2] if sys.argv[2:] else "main"
    print(
        "scenario | bias of θ | covered | width | θ covered with growth | growth covered | width | p ≤ 0.05"
    )
    for seed, scenario in enumerate(STUDIES[name]):
        study(scenario, sets, seed)
