"""The mean-field sampler's effective draws a second, beside treeIS, and for the TMRCA beside tree-zig-zag."""

import io
import math
import shutil
import time
from pathlib import Path

import numpy as np

import coalescent as co
from harness import (
    COALESCENT,
    SCRATCH,
    arguments,
    figure,
    medians,
    output,
    save_table,
    simulated_table,
    table,
    times,
    whole_command,
)

args = arguments(__doc__)
ward = co.datasets.load("griffiths-tavare-1994")
WARD = save_table("ward", ward.haplotypes, ward.counts)


def speeds(path: Path, root: str, theta: float) -> list[str]:
    sample = co.read(path, root=root)
    draws = int(2e7 / (sample.n + sample.num_sites))

    def measure(seed: int) -> list[float]:
        options = {"method": "mean-field", "draws": draws, "random_seed": seed}
        one, two = (co.likelihood(sample, theta, num_threads=threads, **options) for threads in (1, 2))
        return [one.ess / draws, one.ess / one.seconds, one.seconds / two.seconds, one.setup_seconds]

    share, rate, scaling, setup = medians(map(measure, range(args.repeats)))
    whole = whole_command([COALESCENT, "mle", path, "--root", root, "--seed", 1], args.repeats)
    row = [f"{sample.n:,}, {sample.num_sites}", root.replace("zeros", "known"), f"{share:.0%}", figure(rate)]
    return [*row, times(scaling), figure(1e3 * setup), *map(figure, whole)]


def tree_is(peer: str) -> float:
    """Microseconds a draw. The difference of two runs leaves out its reading of the data and its table."""
    if not shutil.which(peer):
        return math.nan
    (Path(SCRATCH.name) / f"proposal-{ward.n}.txt").write_text(output(["precompute", ward.n, 4.8]))
    few, many = (whole_command([peer, WARD, 4.8, k, k, 0, 0], args.repeats)[0] for k in (10, 10_010))
    return 100 * (many - few)


def sd(moves):
    return moves.copies


def step_rules() -> list[list[str]]:
    """treeIS draws from the same law as our rule of that name, so it has the same share of ESS."""
    rows = []
    rules = {"EGT": ("egt", "gt"), "SD": ("sd", "sd"), "HUW": ("huw", "huw"), "singleton": ("singleton", "")}
    for name, (rule, peer) in (rules | {"SD in Python": (sd, ""), "mean-field": ("mean-field", "")}).items():
        runs = [
            co.likelihood(ward, 4.8, method=rule, draws=500_000, num_threads=1, random_seed=seed)
            for seed in range(args.repeats)
        ]
        cost, rate = medians((1e6 * run.seconds / run.draws, run.ess / run.seconds) for run in runs)
        theirs = tree_is(peer)
        rows.append([name, figure(cost), figure(rate), figure(theirs), figure(rate * cost / theirs)])
    return rows


def zig_zag() -> float:
    """By batch means, with the settings that its author gives for these data."""
    if not shutil.which("tree-zig-zag"):
        return math.nan
    settings = Path(SCRATCH.name) / "zig-zag.cfg"
    settings.write_text(
        f'mutation_velocity = 8.0; run_length = 5e3; hybrid_rate = 0.0; input_file = "{WARD}";'
    )
    start = time.perf_counter()
    text = output(["tree-zig-zag", settings])
    seconds, heights = time.perf_counter() - start, np.loadtxt(io.StringIO(text), usecols=1)
    return (
        30 * heights.var() / np.var([batch.mean() for batch in np.array_split(heights, 30)], ddof=1) / seconds
    )


cases = [(WARD, root, 4.8) for root in ("zeros", "unknown")]
cases += [(simulated_table(100, 100, 0, args.seed), root, 100) for root in ("zeros", "unknown")]
cases += [(simulated_table(n, theta, 0, args.seed), "zeros", theta) for n, theta in [(1000, 40), (5500, 5)]]
header = [
    "Sequences, sites",
    "Root",
    "ESS share",
    "ESS/s",
    "On two threads",
    "Set-up, ms",
    "`mle`, s",
    "Peak MB",
]
table(header, (speeds(*case) for case in cases))
table(["Griffiths–Tavaré data", "µs a draw", "ESS/s", "treeIS, µs", "treeIS, ESS/s"], step_rules())
past = co.ancestry(ward, draws=300_000, num_threads=1, random_seed=1)
ours, theirs = past.ess / (past.seconds + past.setup_seconds), zig_zag()
table(["The TMRCA, θ unknown", "`ancestry`", "tree-zig-zag"], [["ESS/s", figure(ours), figure(theirs)]])
