"""How often the guards refuse data that follow the model, and how often they catch data that break it."""

import itertools

import numpy as np

import coalescent as co
from coalescent.inference.guards import checked_sample
from harness import arguments, table

RUNS = 1000


def share_refused(runs: list[list[co.Sample]]) -> float:
    refused = 0
    for loci in runs:
        try:
            checked_sample(loci)
        except co.InputError:
            refused += 1
    return refused / len(runs)


def with_sites(n: int, growth: float, sites: float, count: int, seed: int) -> list[co.Sample]:
    """Samples whose θ gives so many variable sites on average."""
    per_theta = (
        co.simulate(f"{n} -t 1000 -G {growth}", 100, random_seed=seed).statistics(["ss"])["ss"].mean() / 1000
    )
    return list(co.simulate(f"{n} -t {sites / per_theta} -G {growth}", count, random_seed=seed))


def main() -> None:
    seed = arguments(__doc__).seed
    rows = []
    for n, growth in itertools.product((10, 30, 100), (0, 30, 1000)):
        samples = [with_sites(n, growth, each * n, RUNS, seed) for each in (0.5, 1.5, 3, 6)]
        single = [share_refused([[locus] for locus in each]) for each in samples]
        ten = [share_refused([each[start : start + 10] for start in range(0, RUNS, 10)]) for each in samples]
        rows.append(
            [n, f"{growth:,}", *(f"{share:.1%}" for share in (np.mean(single), max(single), np.mean(ten)))]
        )
    table(["Sequences", "Growth", "Refused", "At the worst θ", "With ten loci"], rows)

    rows = []
    for n, theta, growth in ((50, 3, 0), (50, 10, 0), (100, 5, 0), (100, 20, 0), (100, 60, 30)):
        samples = co.simulate(f"{n} -t {theta} -G {growth}", RUNS // 5, random_seed=seed)
        lists = [[co.Sample(each.haplotypes)] for each in samples if len(each.counts) > 1]
        rows.append(
            [n, theta, growth, round(np.mean([each[0].n for each in lists])), f"{share_refused(lists):.0%}"]
        )
    table(["Sequences", "θ", "Growth", "Haplotypes listed", "Caught"], rows)


if __name__ == "__main__":
    main()
