"""The skyline's band and its test of change on simulated histories, beside BEAST's band on a few of them."""

import argparse
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

import coalescent as co
from beast_skyline import log_band
from harness import inside, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from oracles.histories import simulated

SEQUENCES, SITES, MUTATIONS = 80, 5000, 150
BEAST_STEPS = 1_000_000
# Times are in 4N generations of the present, and sizes are relative to the present.
HISTORIES = {
    "Constant": co.Skyline([0], [1]),
    "Tenfold expansion at 0.05": co.Skyline([0, 0.05], [1, 0.1]),
    "Tenfold expansion at 0.01": co.Skyline([0, 0.01], [1, 0.1]),
    "Growth at rate 30": co.Skyline(np.arange(0, 0.4, 0.004), np.exp(-30 * np.arange(0.002, 0.4, 0.004))),
    "Tenfold decline at 0.1": co.Skyline([0, 0.1], [1, 10]),
    "Tenfold bottleneck, 0.04 to 0.07": co.Skyline([0, 0.04, 0.07], [1, 0.1, 1]),
}


@cache
def scaled(history: co.Skyline) -> co.Skyline:
    """As θ per site over substitutions per site, so that a sample has about `MUTATIONS`."""
    per_theta = co.simulate(history, 2000, samples=SEQUENCES, theta=1, random_seed=1).statistics(["ss"])
    theta = MUTATIONS / per_theta["ss"].mean() / SITES
    return co.Skyline(theta * np.array(history.times), theta * np.array(history.sizes))


def judged(times: np.ndarray, log_ends: np.ndarray, truth: co.Skyline) -> tuple[float, float]:
    """The share of the times at which the band holds the truth, and its mean width in the log."""
    logs = np.log(truth.sizes)[np.searchsorted(truth.times, times, "right") - 1]
    low, high = log_ends
    return float(np.mean((low <= logs) & (logs <= high))), float(np.mean(high - low))


def trial(history: co.Skyline, seed: int, draws: int, with_beast: bool) -> dict[str, float]:
    truth = scaled(history)
    data = simulated(truth, np.zeros(SEQUENCES), SITES, 1.0, seed)
    fit = co.skyline(data.sample(), draws=draws, random_seed=seed, num_threads=1)
    ends, even = np.log([fit.theta_per_site.low, fit.theta_per_site.high]), np.linspace(0, fit.times[-1], 200)
    held, width = judged(even, np.array([np.interp(even, fit.times, end) for end in ends]), truth)
    figures = {"changed": fit.changed, "held": judged(fit.times, ends, truth)[0], "held evenly": held}
    if len(history.times) == 2 and fit.changes:
        change = max(fit.changes, key=lambda each: abs(np.log(each.factor.median)))
        figures["factor"] = inside(1 / history.sizes[1], change.factor.interval)
        figures["time"] = inside(truth.times[1], change.time.interval)
    if with_beast:
        theirs = log_band(data.rows, np.median(fit.theta_per_site.median), even, BEAST_STEPS)
        figures["width"] = width / judged(even, theirs, truth)[1]
    return figures


def rows(args: argparse.Namespace) -> Iterator[list[object]]:
    for place, (name, history) in enumerate(HISTORIES.items()):
        count, first = args.data_sets * (1 if place else 3), args.seed + 10_000 * place
        trials = [trial(history, first + index, args.draws, index < args.beast) for index in range(count)]
        cells = []
        for key in ("changed", "held", "held evenly", "factor", "time", "width"):
            values = [each[key] for each in trials if key in each]
            cells.append(format(np.mean(values), ".2f" if key == "width" else ".0%") if values else "")
        yield [name, count, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-sets", type=int, default=25, help="of each history; thrice as many are constant"
    )
    parser.add_argument("--beast", type=int, default=1, help="how many of each also go to BEAST")
    parser.add_argument("--draws", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1000)
    header = ["History", "Data sets", "Change claimed", "Band holds the truth", "The same, at even times"]
    table([*header, "Factor held", "Time held", "Width over BEAST's"], rows(parser.parse_args()))


if __name__ == "__main__":
    main()
