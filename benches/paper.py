"""The comparisons of Tewari and Spouge (2015), with the singleton and mean-field proposals beside theirs."""

import numpy as np

import coalescent as co
from coalescent._util.digits import significant
from coalescent.workbench.race import CONTENDERS
from harness import arguments, table

args = arguments(__doc__)
ward, grid = co.datasets.load("griffiths-tavare-1994"), np.arange(10, 101) / 10
options = {"random_seed": args.seed, "num_threads": 1}


def maximum(method: str) -> list[object]:
    curve = co.likelihood_curve(ward, grid, method=method, draws=100_000, **options)
    at = np.exp(curve.log_likelihood[grid == 4.8][0])
    return [method, grid[curve.log_likelihood.argmax()], f"{at:.3g}", "" if curve.reliable else "unreliable"]


table(["method", "best θ on the grid", "likelihood at 4.8", ""], map(maximum, ["exact", *CONTENDERS]))

# One run's ESS is ruled by its largest weights, so these are medians.
step_rules = [method for method in CONTENDERS if method != "mean-field"]
races = [
    co.compare(ward, 4.8, methods=step_rules, draws=100_000, exact=False, random_seed=seed, num_threads=1)
    for seed in range(41)
]
figures = {
    method: np.median(
        [
            [run.ess, run.seconds + run.setup_seconds, run.ess_per_second]
            for run in (r[method] for r in races)
        ],
        axis=0,
    )
    for method in step_rules
}
rows = (
    [m, f"{ess:,.0f}", f"{s:.2f}", f"{rate:,.0f}", f"{significant(rate / figures['huw'][2], 2)}×"]
    for m, (ess, s, rate) in figures.items()
)
table(["method", "ESS", "seconds", "ESS/s", "over HUW"], rows)

result = co.benchmark(**options)
by_draws, by_time = result.cells("draws"), result.cells("time")
others = [method for method in CONTENDERS if method != "sd"]
table(
    ["θ", "n", "sites", *others],
    (
        [
            f"{theta:g}",
            n,
            ", ".join(
                str(h.mutations)
                for h in result.heats
                if (h.theta, h.n, h.method, h.equal) == (theta, n, "sd", "time")
            ),
        ]
        + [f"{significant(by_draws[theta, n][m])} / {significant(by_time[theta, n][m])}" for m in others]
        for theta, n in by_draws
    ),
)
