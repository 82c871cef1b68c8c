"""The speed of describe and network beside pegas, and how often the tests reject a true null.

pegas is timed if Rscript is on the path and has it. Its permutations and simulations are timed for a few
hundred, and scaled to 10,000. All seconds are CPU time, with start-up for our commands.
"""

import math
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msprime
import numpy as np

import coalescent as co
from coalescent.descriptive.neutrality import TESTS, Outcome
from harness import COALESCENT, SCRATCH, arguments, figure, medians, output, table, times

PEGAS = """
suppressMessages(library(pegas))
x <- read.dna(commandArgs(TRUE)[1], "fasta"); place <- factor(sub("_.*", "", rownames(x)))
seconds <- function(work) sum(system.time(work)[1:2])
scaled <- function(work, few) {
  work(1); fixed <- seconds(work(1)); fixed + (seconds(work(few + 1)) - fixed) * 1e4 / few
}
among <- function(rows, count) {
  distances <- sqrt(dist.dna(x[rows, ], "N")); own <- factor(place[rows])
  amova(distances ~ own, nperm = count)
}
places <- nlevels(place); first <- place == levels(place)[1]; two <- first | place == levels(place)[2]
r2 <- function(rows, count) R2.test(x[rows, ], B = count, plot = FALSE, quiet = TRUE)
cat(scaled(function(count) among(TRUE, count), 200),
    choose(places, 2) * scaled(function(count) among(two, count), 500),
    scaled(function(count) r2(TRUE, count), 100) + places * scaled(function(count) r2(first, count), 500))
"""


def sequences(
    n: int, places: int, theta: float, sites: int, seed: int, *, rho: float = 0, shape: float = 0
) -> co.Sample:
    """From an island model, under HKY with κ = 20 and, given a ``shape``, rates from a gamma law."""
    demography = msprime.Demography.island_model([0.5 / places] * places, 5)
    trees = msprime.sim_ancestry(
        dict.fromkeys(range(places), n // places),
        demography=demography,
        ploidy=1,
        sequence_length=sites,
        recombination_rate=rho / sites,
        random_seed=seed,
    )
    rates = np.random.default_rng(seed).gamma(shape, 1 / shape, sites) if shape else np.ones(sites)
    rate_map = msprime.RateMap(position=np.arange(sites + 1), rate=rates * theta / sites)
    trees = msprime.sim_mutations(trees, rate_map, model=msprime.HKY(20), random_seed=seed + 10**6)
    labels = [f"p{row * places // n}" for row in range(n)]
    names = [f"{label}_{row}" for row, label in enumerate(labels)]
    return co.Sample(list(trees.alignments(reference_sequence="A" * sites)), names=names, populations=labels)


def saved(sample: co.Sample) -> list[object]:
    data, places = Path(SCRATCH.name) / "data.fasta", Path(SCRATCH.name) / "places.tsv"
    rows = zip(sample.names, sample.aligned_rows()[0], strict=True)
    data.write_text("".join(f">{name}\n{row}\n" for name, row in rows))
    places.write_text("".join(f"{name}\t{name.split('_')[0]}\n" for name in sample.names))
    return [data, "--population-map", places]


def cpu_seconds(command: list[object], repeats: int) -> float:
    def once() -> tuple[float]:
        before = os.times()
        output(command)
        return (sum(os.times()[2:4]) - sum(before[2:4]),)

    return medians(once() for _ in range(repeats))[0]


def describing(n: int, places: int, theta: float, seed: int, repeats: int) -> list[object]:
    sample = sequences(n, places, theta, 1000, seed)
    data = saved(sample)
    one = cpu_seconds([COALESCENT, "describe", *data, "--threads", 1], repeats)
    pegas = [math.nan] * 3
    if shutil.which("Rscript"):
        pegas = [float(each) for each in output(["Rscript", "-e", PEGAS, data[0]]).split()]
    return [
        f"{n}, {places}, {sample.num_sites}",
        *map(figure, [one, *pegas]),
        times(sum(pegas) / one),
    ]


def joining(n: int, theta: float, seed: int, repeats: int) -> list[object]:
    sample = sequences(n, 5, theta, 3000, seed)
    command = [COALESCENT, "network", *saved(sample)]
    seconds = [cpu_seconds([*command, *more], repeats) for more in ([], ["--plot", "network.png"])]
    return [len(sample.counts), *map(figure, seconds)]


def rejections(label: str, samples: list[co.Sample]) -> list[object]:
    """Percentages of all the samples. One whose p-value is withheld is not rejected."""
    tested, rejected = Counter(), Counter()
    for seed, sample in enumerate(samples):
        row = co.describe(sample, simulations=400, random_seed=seed, num_threads=1).all
        for name in TESTS:
            p = getattr(row, f"{name}_p")
            tested[name] += not math.isnan(p)
            rejected[name] += p <= 0.05
    cells = [f"{100 * rejected[name] / len(samples):.1f}" if tested[name] else "" for name in TESTS]
    return [label, f"{100 * tested['fus_fs'] / len(samples):.0f}", *cells]


def under_the_null(n: int, theta: float, seed: int) -> list[object]:
    """The same for 20,000 samples at once, of which those with equal S share their simulations."""
    kinds = [test.kind for test in TESTS.values()]
    data = co.simulate(f"{n} -t {theta}", 20_000, random_seed=seed).statistics([*kinds, "ss"])
    rejected = Counter()
    for sites in np.unique(data["ss"][data["ss"] > 0]).astype(int):
        null = co.simulate(f"{n} -s {sites}", 2000, random_seed=seed + sites).statistics(kinds)
        for name, test in TESTS.items():
            values, copies = np.unique(data[test.kind][data["ss"] == sites], return_counts=True)
            rejected[name] += copies @ [
                Outcome(value, null[test.kind]).p(test.tail) <= 0.05 for value in values
            ]
    return [
        f"n = {n}, θ = {theta}",
        100,
        *(f"{100 * rejected[name] / (data['ss'] > 0).sum():.1f}" for name in TESTS),
    ]


def nulls(seed: int) -> Iterator[list[object]]:
    for n, theta in ((10, 1), (10, 5), (20, 2), (50, 1), (50, 5), (50, 25), (200, 5)):
        yield under_the_null(n, theta, seed)
    for label, options in (("hot spots", {"shape": 0.2}), ("ρ = 5", {"rho": 5}), ("ρ = 20", {"rho": 20})):
        samples = [sequences(50, 1, 10, 400, seed + each, **options) for each in range(600)]
        yield rejections(f"n = 50, θ = 10, {label}", samples)


if __name__ == "__main__":
    args = arguments(__doc__)
    table(
        [
            "sequences, places, S",
            "describe",
            "pegas AMOVA",
            "pegas pairs",
            "pegas R2",
            "ratio",
        ],
        (
            describing(*design, args.seed, args.repeats)
            for design in ((60, 4, 5), (400, 20, 5), (400, 20, 20))
        ),
    )
    table(
        ["haplotypes", "network", "with its picture"],
        (joining(*each, args.seed, args.repeats) for each in ((30, 2), (2500, 120))),
    )
    table(
        ["null", "Fs tested", *(test.title for test in TESTS.values())],
        nulls(args.seed),
    )
