"""Bias, coverage, width and power of the estimates from the frequency spectrum.

Half of the data sets are unphased, and κ and α vary among them. A width is the mean interval over 3.92 sd of
the estimates, on the scale of ln θ or ln(1 + growth). The last table is of `mle` with no options, on phased
loci, where the choice of method depends on the data.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

import coalescent as co
from coalescent.engines.options import RunOptions
from coalescent.engines.spectrum.composite import MAX_PACE
from coalescent.inference.spectrum import fit_spectrum
from coalescent.models.model import Model
from harness import table
from spectrum_loci import as_rows, kimura

SETS, DEFAULT_SETS = 400, 150


@dataclass(frozen=True)
class Scenario:
    loci: int
    ratio: float
    growth: float = 0
    n: int = 30
    theta: float = 5
    missing: float = 0
    rate_spread: float = 0
    remark: str = ""

    def draw(self, rng, phased):
        """A data set that has some variation."""
        sites = {
            "kappa": rng.uniform(2, 4),
            "alpha": rng.choice([0.5, 1, 100]),
            "length": round(100 * self.theta),
        }
        samples = []
        for _ in range(self.loci):
            rate = rng.gamma(self.rate_spread**-2, self.rate_spread**2) if self.rate_spread else 1
            bases = kimura(rng, self.n, rate * self.theta, self.ratio * self.theta, self.growth, **sites)
            rows = as_rows(bases, phased=phased, missing=self.missing, rng=rng)
            samples.append(co.Sample(rows, ploidy=1 if phased else 2))
        return (
            co.Loci(samples) if any(each.tally.mutations.size for each in samples) else self.draw(rng, phased)
        )

    def __str__(self):
        return f"{self.loci}, {self.remark}" if self.remark else str(self.loci)


RATIOS = {1: (0, 1, 4), 3: (0, 4), 10: (0, 1, 4), 50: (0, 4)}
CONSTANT = [Scenario(loci, ratio) for loci, ratios in RATIOS.items() for ratio in ratios] + [
    Scenario(1, 1, theta=50, remark="θ = 50"),
    Scenario(5, 1, n=10, remark="n = 10"),
    Scenario(10, 1, missing=0.2, remark="20% missing"),
    Scenario(10, 1, rate_spread=0.5, remark="rates with a CV of 0.5"),
]
GROWING = [Scenario(loci, ratio, 10, theta=10) for loci in (1, 20) for ratio in (0, 4)]
DEFAULT = [Scenario(1, 1), Scenario(1, 4), Scenario(3, 1)]


def percent(flags):
    return f"{np.mean(flags):.1%}"


def covered(intervals, truth):
    return percent([low <= truth <= high for low, high in intervals])


def width(estimates, intervals):
    return f"{np.diff(intervals).mean() / (3.92 * np.std(estimates)):.2f}"


def of_theta(fits, truth):
    thetas, intervals = [fit.theta for fit in fits], [fit.interval for fit in fits]
    return (
        f"{np.mean(thetas) / truth - 1:+.1%}",
        covered(intervals, truth),
        width(np.log(thetas), np.log(intervals)),
    )


def by_spectrum(scenario, seed):
    """For each data set, the fit at the true growth and that of both parameters."""
    rng, options = np.random.default_rng(seed), RunOptions.checked(num_threads=1)
    models = Model.checked(growth=scenario.growth), Model(fit_growth=True)
    data = (scenario.draw(rng, phased=index % 2 == 0) for index in range(SETS))
    return zip(
        *([fit_spectrum(each, model, options, 0.95) for model in models] for each in data), strict=True
    )


def constant(seed, scenario):
    known, both = by_spectrum(scenario, seed)
    false_growth = percent([fit.p_value <= 0.05 for fit in both])
    return scenario, scenario.ratio, *of_theta(known, scenario.theta), false_growth


def growing(seed, scenario):
    _, fits = by_spectrum(scenario, seed)
    paces = np.minimum(np.log1p([(fit.growth, *fit.growth_interval) for fit in fits]), MAX_PACE)
    return (
        scenario,
        scenario.ratio,
        covered([fit.interval for fit in fits], scenario.theta),
        covered([fit.growth_interval for fit in fits], scenario.growth),
        width(paces[:, 0], paces[:, 1:]),
        percent([fit.p_value <= 0.05 for fit in fits]),
    )


def by_default(seed, scenario):
    rng, fits, false_growth, methods = np.random.default_rng(seed), [], [], Counter()
    for index in range(DEFAULT_SETS):
        data, run = scenario.draw(rng, phased=True), {"random_seed": index, "num_threads": 1}
        try:
            fits.append(co.mle(data, **run))
        except co.ConflictError:
            methods["asked"] += 1
            continue
        methods[fits[-1].method if fits[-1].method in ("spectrum", "mcmc") else "likelihood"] += 1
        false_growth.append(co.mle(data, fit_growth=True, **run).p_value <= 0.05)
    shares = ", ".join(f"{name} {times / DEFAULT_SETS:.0%}" for name, times in methods.most_common())
    return scenario, scenario.ratio, *of_theta(fits, scenario.theta), percent(false_growth), shares


if __name__ == "__main__":
    header = ["Loci", "ρ/θ", "Bias of θ", "Covered", "Width", "False growth"]
    table(header, (constant(*each) for each in enumerate(CONSTANT)))
    table(
        ["Loci, with a growth of 10", "ρ/θ", "θ covered", "Growth covered", "Its width", "Growth found"],
        (growing(*each) for each in enumerate(GROWING, 100)),
    )
    table(
        ["Loci, with no options", *header[1:], "Methods"],
        (by_default(*each) for each in enumerate(DEFAULT, 200)),
    )
