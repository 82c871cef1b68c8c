"""How often the default reads simulated loci as recombining, as one genealogy, or asks.

Sample size, length, θ and growth vary.
"""

from collections import Counter

import numpy as np

import coalescent as co
from coalescent.engines.joining import join_linked
from coalescent.engines.recombination import weigh_recombination
from harness import table
from spectrum_loci import as_rows, kimura

LOCI = 900
OUTCOMES = ("no conflict", "one genealogy", "spectrum", "asked", "joined")
SIZES = {"nuclear": (1, 3, 10), "mitochondrial": (1, 3), "linked genes": (3,)}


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
        genes = np.hsplit(kimura(rng, n, loci * theta, 0, growth, length=loci * length, **model), loci)
    else:
        genes = [kimura(rng, n, theta, ratio * theta, growth, length=length, **model) for _ in range(loci)]
    return [co.Sample(as_rows(bases), names=[f"s{row}" for row in range(n)]) for bases in genes]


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


def row(kind, loci, sets):
    rng = np.random.default_rng(loci)
    found = Counter(outcome(draw(rng, kind, loci)) for _ in range(sets))
    return kind, loci, sets, *(f"{found[each] / sets:.1%}" for each in OUTCOMES)


if __name__ == "__main__":
    cases = [(kind, loci) for kind, sizes in SIZES.items() for loci in sizes]
    table(
        ["Kind", "Loci", "Sets", *map(str.capitalize, OUTCOMES)],
        (row(kind, loci, LOCI // loci) for kind, loci in cases),
    )
