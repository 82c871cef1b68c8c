"""The two exact engines in CPU seconds on one thread, beside infsites, which takes up to 31 sequences."""

import math
import shutil
from pathlib import Path

import numpy as np

import coalescent as co
from harness import COALESCENT, SCRATCH, arguments, figure, save_table, table, timed, whole_command

args = arguments(__doc__)
ward = co.datasets.load("griffiths-tavare-1994")
OPTIONS = {"method": "exact", "num_threads": 1}


def infsites(sample: co.Sample) -> float:
    if sample.n > 31 or not shutil.which("infsites"):
        return math.nan
    data, thetas = Path(SCRATCH.name) / "rows", Path(SCRATCH.name) / "thetas"
    np.savetxt(data, np.repeat(sample.haplotypes, sample.counts, axis=0), "%d", "")
    thetas.write_text("4.8\n")
    return whole_command(["infsites", "-i", data, "-t", thetas, "-D", 1], args.repeats, cpu=True)[0]


def row(divisor: int) -> list[object]:
    counts = np.ceil(ward.counts / divisor).astype(int)
    sample, path = co.Sample(ward.haplotypes, counts), save_table("data", ward.haplotypes, counts)
    calls = [
        lambda: co.likelihood(sample, 4.8, **OPTIONS),
        lambda: co.likelihood_curve(sample, np.arange(10, 101) / 10, **OPTIONS),
        lambda: co.mle(sample, **OPTIONS),
        lambda: co.likelihood(sample.with_options(root="unknown"), 4.8, **OPTIONS),
    ]
    command = whole_command(
        [COALESCENT, "likelihood", path, "--theta", 4.8, "--method", "exact", "--threads", 1],
        args.repeats,
        cpu=True,
    )
    count = whole_command([COALESCENT, "count", path], args.repeats, cpu=True)[0] if divisor > 1 else math.nan
    figures = [*(timed(call, args.repeats, cpu=True) for call in calls), *command, count, infsites(sample)]
    return [sample.n, *map(figure, figures)]


header = ["Sequences", "One θ", "91 θ", "MLE", "One θ, unknown root", "One θ, command", "Peak MB", "`count`"]
table([*header, "One θ, infsites"], map(row, (8, 3, 1)))
