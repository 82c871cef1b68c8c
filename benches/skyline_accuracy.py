"""The skyline's band and its test of change on simulated histories, with BEAST's band if asked."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

import coalescent as co
from harness import inside, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from oracles.histories import simulated

SEQUENCES, SITES, MUTATIONS = 80, 5000, 150
# Times are in 4N generations of the present, and sizes are relative to the present.
HISTORIES = {
    "constant": co.Skyline([0], [1]),
    "tenfold expansion": co.Skyline([0, 0.05], [1, 0.1]),
    "recent tenfold expansion": co.Skyline([0, 0.01], [1, 0.1]),
    "exponential growth": co.Skyline(np.arange(0, 0.4, 0.004), np.exp(-30 * np.arange(0.002, 0.4, 0.004))),
    "tenfold decline": co.Skyline([0, 0.1], [1, 10]),
    "tenfold bottleneck": co.Skyline([0, 0.04, 0.07], [1, 0.1, 1]),
}


def data_set(history: co.Skyline, seed: int) -> tuple[co.Sample, co.Skyline]:
    """A sample with about `MUTATIONS`, and its true θ per site over substitutions per site."""
    per_theta = co.simulate(history, 2000, samples=SEQUENCES, theta=1, random_seed=1).statistics(["ss"])
    theta = MUTATIONS / per_theta["ss"].mean() / SITES
    truth = co.Skyline(theta * np.array(history.times), theta * np.array(history.sizes))
    return simulated(truth, np.zeros(SEQUENCES), SITES, 1.0, seed).sample(), truth


def size_at(truth: co.Skyline, times: np.ndarray) -> np.ndarray:
    return np.array(truth.sizes)[np.searchsorted(truth.times, times, "right") - 1]


def trial(history: co.Skyline, seed: int, draws: int) -> dict[str, float]:
    sample, truth = data_set(history, seed)
    start = time.process_time()
    fit = co.skyline(sample, draws=draws, random_seed=seed, num_threads=1)
    band, even = fit.theta_per_site, np.linspace(0, fit.times[-1], 200)
    figures = {"seconds": time.process_time() - start, "changed": fit.changed, "factor": fit.bayes_factor}
    for name, times in (("cells", fit.times), ("even", even)):
        low, high = (np.interp(times, fit.times, np.log(end)) for end in (band.low, band.high))
        logs = np.log(size_at(truth, times))
        figures |= {f"held {name}": np.mean((low <= logs) & (logs <= high)), f"width {name}": np.mean(high - low)}
    if len(history.times) == 2 and fit.changes:
        change = max(fit.changes, key=lambda each: abs(np.log(each.factor.median)))
        figures["held factor"] = inside(1 / history.sizes[1], change.factor.interval)
        figures["held time"] = inside(truth.times[1], change.time.interval)
    return figures | {"ess": fit._run.draws.ess}
