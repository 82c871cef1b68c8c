"""Bias and coverage, by level of homoplasy, of estimates from sequences whose sites mutate more than once."""

import argparse
import itertools
import json
import math
import os
from collections import defaultdict
from multiprocessing import Pool

import msprime
import numpy as np

import coalescent as co
from harness import inside, table

EDGES = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
BANDS = list(itertools.pairwise(EDGES))
QUANTITIES = ("θ", "TMRCA", "TMRCA in 4N", "ages", "θ with growth", "growth")


def simulated(seed, growing, sizes):
    """A tree sequence, with its θ and growth rate."""
    rng = np.random.default_rng(seed)
    n, theta, growth = np.exp(rng.uniform(*np.log([sizes, (3, 30), (2, 100)]).T))
    length, shape = rng.choice([360, 360, 600, 1000, 16_000]), rng.choice([0.03, 0.05, 0.1, 0.2, 0.5, 1, 1e6])
    # Growth shortens the tree, and a larger θ keeps about as many mutations.
    growth = growth * growing
    theta *= (1 + growth) ** 0.4
    model = msprime.HKY(rng.choice([4, 20, 40]), [[0.25] * 4, [0.33, 0.32, 0.11, 0.24]][seed % 2])
    silent = np.diag(model.transition_matrix) @ model.root_distribution
    rates = rng.gamma(shape, size=length)
    rates = msprime.RateMap(position=np.arange(length + 1), rate=theta / (1 - silent) * rates / rates.sum())
    demography = msprime.Demography.isolated_model([0.5], growth_rate=[growth])
    trees = msprime.sim_ancestry(
        round(n), ploidy=1, sequence_length=length, demography=demography, random_seed=seed
    )
    return msprime.sim_mutations(trees, rates, model=model, random_seed=seed + 10**9), theta, growth


def observed(trees):
    """The split is forced, to show what lies beyond the limits too."""
    columns = [np.array(variant.alleles)[variant.genotypes] for variant in trees.variants()]
    positions = trees.sites_position.astype(int) + 1
    rows = ["".join(row) for row in np.transpose(columns)]
    return co.Sample(rows, positions=positions, length=int(trees.sequence_length), conflicts="split")


def true_mutations(trees):
    """A sample with a column for every mutation that changed a base, and their positions and ages."""
    changes = [each for each in trees.mutations() if each.derived_state != each.inherited_state]
    carriers, tree = np.zeros((trees.num_samples, len(changes)), np.uint8), trees.first()
    for column, change in enumerate(changes):
        carriers[list(tree.samples(change.node)), column] = 1
    positions = [int(trees.sites_position[change.site]) + 1 for change in changes]
    return co.Sample(carriers, root="unknown"), positions, np.array([change.time for change in changes])


def chosen(growing, args):
    """The first seeds, in each band, whose sites conflict."""
    seeds, first = defaultdict(list), args.seed + growing * 10**7
    for seed in range(first, first + 250 * args.data_sets):
        short = [band for band in BANDS if len(seeds[band]) < args.data_sets]
        if not short:
            break
        trees = simulated(seed, growing, args.sizes)[0]
        # The search finds no more repeats than there are.
        if trees.num_mutations - trees.num_sites > short[0][0] * trees.num_mutations:
            done = observed(trees).treatment
            band = next((band for band in short if band[0] <= done.homoplasy < band[1]), None)
            if band and done.action == "split":
                seeds[band].append(seed)
    return [(seed, growing, args.sizes) for band in BANDS for seed in seeds[band]]


def analyses(sample, growth):
    options = {"random_seed": 1, "num_threads": 1, "draws": 500}
    return (
        co.mle(sample, growth=growth, **options),
        co.ancestry(sample, growth=growth, mutation_rate=1, **options),
        co.mle(sample, fit_growth=True, **options),
    )


def trial(case):
    """For each quantity: the corrected, uncorrected and ideal estimates, and whether the interval covers."""
    seed, growing, sizes = case
    trees, theta, growth = simulated(seed, growing, sizes)
    sample, (ideal, positions, ages) = observed(trees), true_mutations(trees)
    results = analyses(sample, growth)
    fits, pasts, joints = zip(
        results, [each.uncorrected or each for each in results], analyses(ideal, growth), strict=True
    )

    # Ages can be matched where a site mutated once and is seen once.
    seen = sample.gene_tree.positions.tolist()
    once = {at: place for place, at in enumerate(positions) if positions.count(at) == seen.count(at) == 1}
    by_site = [[age for age in past.mutation_ages if age.position in once] for past in pasts[:2]]
    by_site.append([pasts[2].mutation_ages[place] for place in once.values()])
    held = [inside(theta * ages[once[age.position]], age.years.interval) for age in by_site[0]]
    tmrca = trees.max_root_time
    found = {
        "θ": (*(fit.theta for fit in fits), inside(theta, fits[0].interval)),
        "TMRCA": (
            *(past.tmrca_years.mean for past in pasts),
            inside(theta * tmrca, pasts[0].tmrca_years.interval),
        ),
        "TMRCA in 4N": (*(past.tmrca.mean for past in pasts), inside(tmrca, pasts[0].tmrca.interval)),
        "θ with growth": (*(fit.theta for fit in joints), inside(theta, joints[0].interval)),
        "growth": (*(1 + fit.growth for fit in joints), inside(growth, joints[0].growth_interval)),
    }
    if held:
        found["ages"] = (*(sum(age.years.mean for age in each) for each in by_site), float(np.mean(held)))
    about = {"seed": seed, "n": sample.n, "growing": growing, "rejected": joints[0].p_value < 0.05}
    return found | about | {"h": sample.treatment.homoplasy, "mutations": sample.treatment.mutations}


def cell(trials, quantity):
    """Growth rates spread over powers of ten and can be infinite, so joint fits are compared by medians."""
    rows = np.array([each[quantity] for each in trials if quantity in each])
    with np.errstate(invalid="ignore"):
        ratios = np.nan_to_num(rows[:, :2] / rows[:, 2:3], nan=1, posinf=math.inf)
    after, before = 100 * ((np.median if "growth" in quantity else np.mean)(ratios, axis=0) - 1)
    return (
        f"{before:+.0f} → {after:+.0f}; {100 * rows[:, 3].mean():.0f}".replace("-0", "0")
        .replace("+0", "0")
        .replace("-", "−")
    )


def report(trials):
    """Every band, and then the high ones by size history."""
    histories = {"both": (False, True), "constant": (False,), "growing": (True,)}
    groups = {
        (f"{low:g}–{high:g}", name): [
            each for each in trials if each["growing"] in kinds and low <= each["h"] < high
        ]
        for name, kinds in histories.items()
        for low, high in BANDS
        if name == "both" or low >= 0.3
    }
    table(
        ["h", "Population", "Sets", *QUANTITIES],
        (
            [*key, len(group), *(cell(group, name) for name in QUANTITIES)]
            for key, group in groups.items()
            if group
        ),
    )
    null = [each["rejected"] for each in trials if not each["growing"] and each["h"] <= 0.4]
    print(f"Up to h = 0.4, constant size is wrongly rejected at 5% in {np.mean(null):.1%} of {len(null)}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=50, help="in each band, for each size history")
    parser.add_argument("--sizes", type=int, nargs=2, default=(20, 200), help="the least and greatest n")
    parser.add_argument("--seed", type=int, default=6_000_000)
    parser.add_argument("--json", default=os.devnull, help="where to write a line for each trial")
    args = parser.parse_args()
    with Pool() as pool:
        cases = itertools.chain(*pool.starmap(chosen, [(False, args), (True, args)]))
        trials = []
        with open(args.json, "w", buffering=1) as log:
            for found in pool.imap_unordered(trial, cases):
                trials.append(found)
                print(json.dumps(found), file=log)
    report(trials)


if __name__ == "__main__":
    main()
