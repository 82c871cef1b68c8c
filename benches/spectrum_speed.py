"""The time of a fit of θ and growth to the frequency spectrum, in CPU seconds on one thread.

The first table needs the package moments-popgen, and the second times the whole command.
"""

import math
import os
import time
from pathlib import Path

import moments
import numpy as np

import coalescent as co
from coalescent.engines.spectrum.composite import Composite
from coalescent.engines.spectrum.counts import count
from coalescent.engines.spectrum.intervals import estimate_growth
from harness import COALESCENT, SCRATCH, figure, output, table, times
from spectrum_loci import as_rows, as_vcf, kimura

# moments needs a size to start from. By a hundredth of the present one, all lineages have met.
RISE = 100
folder = Path(SCRATCH.name)


def cpu(call):
    start = time.process_time()
    return call(), time.process_time() - start


def growing(parameters, sizes):
    span = 2 * RISE * math.log(RISE) / parameters[0]
    spectrum = moments.Demographics1D.snm(sizes)
    spectrum.integrate(lambda time: [RISE ** (time / span)], span)
    return spectrum


def beside_moments(loci, n):
    data = co.Loci(list(co.simulate(f"{n} -t 10 -r 10 1000 -G 10", loci, random_seed=1)))
    counts = count(data)
    _, alone = cpu(lambda: Composite(counts).best_pace())
    _, whole = cpu(lambda: estimate_growth(Composite(counts), 0.95, 1))
    fit = co.mle(data, fit_growth=True, method="spectrum")
    fit.spectrum.write(folder / "spectrum.fs")
    seen = moments.Spectrum.from_file(folder / "spectrum.fs")
    limits = {"lower_bound": [0.5], "upper_bound": [100]}
    best, peer = cpu(lambda: moments.Inference.optimize_log([5.0], seen, growing, **limits))
    theta = RISE * moments.Inference.optimal_sfs_scaling(growing(best, [n]), seen) / loci
    estimates = f"{fit.theta:.3f}, {fit.growth:.3f}", f"{theta:.3f}, {best[0]:.3f}"
    return f"{loci:,}", n, *estimates, figure(alone), figure(whole), figure(peer), times(peer / alone)


def commands():
    rng = np.random.default_rng(1)
    loci = [kimura(rng, 50, 10, 10, 10, kappa=3, alpha=1, length=1000) for _ in range(1000)]
    (folder / "unphased.vcf").write_text(as_vcf(loci))
    for name in ("phased", "unphased"):
        (folder / name).mkdir()
        for number, bases in enumerate(loci):
            rows = enumerate(as_rows(bases, phased=name == "phased"))
            (folder / name / f"{number}.fasta").write_text(
                "".join(f">s{row}\n{text}\n" for row, text in rows)
            )
    inputs = {"unphased VCF": "unphased.vcf", "folder, phased": "phased", "folder, IUPAC codes": "unphased"}
    for label, name in inputs.items():
        before = os.times()
        output([COALESCENT, "mle", name, "--fit-growth", "--threads", "1"])
        after = os.times()
        yield label, figure(sum(after[2:4]) - sum(before[2:4]))


if __name__ == "__main__":
    table(
        ["Loci", "n", "θ, growth", "By moments", "Estimate", "With intervals", "moments", "Ratio"],
        (beside_moments(loci, n) for loci, n in ((20, 20), (1000, 50), (1000, 200))),
    )
    table(["1,000 loci of 50 sequences", "Seconds"], commands())
