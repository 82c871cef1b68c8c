"""The mean-field sampler in CPU seconds on one thread, and for the TMRCA beside tree-zig-zag."""

import io
import math
import resource
import shutil
import time
from pathlib import Path

import numpy as np

import coalescent as co
from harness import SCRATCH, arguments, figure, output, save_table, simulated, table, timed

args = arguments(__doc__)
ward = co.datasets.load("griffiths-tavare-1994")
OPTIONS = {"method": "mean-field", "num_threads": 1, "random_seed": 1}


def speeds(name: str, data: tuple[np.ndarray, np.ndarray], root: str, theta: float) -> list[str]:
    sample = co.Sample(*data, root=root)
    draws = max(1024, int(2e7 / (sample.n + sample.num_sites)))
    setup = timed(lambda: co.likelihood(sample, theta, draws=1, **OPTIONS), args.repeats, cpu=True)
    start = time.process_time()
    run = co.likelihood(sample, theta, draws=draws, **OPTIONS)
    rate = run.ess / (time.process_time() - start - setup)
    size, share = f"{sample.n:,}, {sample.num_sites:,}", f"{run.ess / draws:.0%}"
    return [name, size, root.replace("zeros", "known"), share, figure(rate), figure(setup)]


def zig_zag() -> float:
    """By batch means, with the settings that its author gives for these data."""
    if not shutil.which("tree-zig-zag"):
        return math.nan
    settings, data = Path(SCRATCH.name) / "zig-zag.cfg", save_table("ward", ward.haplotypes, ward.counts)
    settings.write_text(
        f'mutation_velocity = 8.0; run_length = 5e3; hybrid_rate = 0.0; input_file = "{data}";'
    )
    start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    heights = np.loadtxt(io.StringIO(output(["tree-zig-zag", settings])), usecols=1)
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start
    batches = [batch.mean() for batch in np.array_split(heights, 30)]
    return 30 * heights.var() / np.var(batches, ddof=1) / seconds


cases = [("Griffiths–Tavaré", (ward.haplotypes, ward.counts), root, 4.8) for root in ("zeros", "unknown")]
for n, theta in [(550, 5), (5500, 5), (20_000, 5), (100_000, 5), (1000, 40), (100, 100)]:
    cases.append((f"θ = {theta}", simulated(n, theta, 0, args.seed), "zeros", theta))
cases += [
    ("A star from growth 100", simulated(600, 400, 100, args.seed), "unknown", 274),
    ("A star from growth 5,000", simulated(400, 3000, 5000, args.seed), "unknown", 230),
    ("1,000 alike children", (np.eye(1001, 1000, -1), [20] + [1] * 1000), "unknown", 570),
    ("40 children of 1 to 40 copies", (np.eye(41, 40, -1), [20, *range(1, 41)]), "unknown", 9),
]
table(
    ["Data", "Sequences, sites", "Root", "ESS share", "ESS/s", "Set-up, s"], (speeds(*case) for case in cases)
)

start = time.process_time()
past = co.ancestry(ward, draws=300_000, **OPTIONS)
ours = past.ess / (time.process_time() - start)
table(["The TMRCA, θ unknown", "`ancestry`", "tree-zig-zag"], [["ESS/s", figure(ours), figure(zig_zag())]])
