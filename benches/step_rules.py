"""The step-by-step proposals' effective draws a second, beside treeIS."""

import math
import shutil
from pathlib import Path

import coalescent as co
from harness import SCRATCH, arguments, figure, medians, output, save_table, table, whole_command

args = arguments(__doc__)
ward = co.datasets.load("griffiths-tavare-1994")
WARD = save_table("ward", ward.haplotypes, ward.counts)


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
    for name, (rule, peer) in (rules | {"SD in Python": (sd, "")}).items():
        runs = [
            co.likelihood(ward, 4.8, method=rule, draws=500_000, num_threads=1, random_seed=seed)
            for seed in range(args.repeats)
        ]
        cost, rate = medians((1e6 * run.seconds / run.draws, run.ess / run.seconds) for run in runs)
        theirs = tree_is(peer)
        rows.append([name, figure(cost), figure(rate), figure(theirs), figure(rate * cost / theirs)])
    return rows


table(["Griffiths–Tavaré data", "µs a draw", "ESS/s", "treeIS, µs", "treeIS, ESS/s"], step_rules())
