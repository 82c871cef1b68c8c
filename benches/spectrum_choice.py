"""How often the default reads simulated loci as recombining, as one genealogy, or asks.

Run as ``python benches/spectrum_choice.py [DATA SETS]``. Sample size, length, θ and growth vary.
"""

import sys
from collections import Counter

import numpy as np

import coalescent as co
from coalescent.engines.joining import join_linked
from coalescent.engines.recombination import weigh_recombination
from spectrum_loci import as_sample, hky

OUTCOMES = ("no conflict", "one genealogy", "spectrum", "asked", "joined")


def draw(rng, kind, loci):
    n, length, growth = rng.choice([12, 20, 30, 50, 80]), rng.choice([400, 700, 1000]), rng.choice([0, 0, 10])
    if kind == "nuclear":
        per_site, ratio = (0.002, 0.02), rng.choice([0, 0.25, 1, 1, 2, 4])
        model = {"kappa": rng.uniform(2, 4), "alpha": rng.choice([0.5, 1, 100])}
    else:
        per_site, ratio = (0.003, 0.05), 0
        model = {"kappa": rng.choice([10, 10, 20, 40]), "alpha": rng.choice([0.05, 0.1, 0.2, 0.3])}
    theta = length * np.exp(rng.uniform(*np.log(per_site))) * (2 if growth else 1)
    if kind == "linked genes":
        genes = np.hsplit(hky(rng, n, loci * theta, 0, growth, length=loci * length, **model), loci)
    else:
        genes = [hky(rng, n, theta, ratio * theta, growth, length=length, **model) for _ in range(loci)]
    return [as_sample(bases, names=[f"s{row}" for row in range(n)]) for bases in genes]


def outcome(samples):
    if len(join_linked(samples)) < len(samples):
        return "joined"
    try:
        verdict = weigh_recombination(co.Loci(samples))
    except co.ConflictError:
        return "asked"
    if verdict.recombining:
        return "spectrum"
    return "one genealogy" if verdict.reason else "no conflict"


if __name__ == "__main__":
    sets, rng = int(sys.argv[1]) if sys.argv[1:] else 600, np.random.default_rng(1)
    print("kind", "loci", "sets", *OUTCOMES, sep=" | ")
    for kind, sizes in (("nuclear", (1, 3, 10)), ("mitochondrial", (1, 3)), ("linked genes", (3,))):
        for loci in sizes:
            found = Counter(outcome(draw(rng, kind, loci)) for _ in range(sets // loci))
            shares = (f"{found[each] / found.total():.1%}" for each in OUTCOMES)
            print(kind, loci, found.total(), *shares, sep=" | ", flush=True)
