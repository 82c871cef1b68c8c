"""Every analysis of a sample, through Python and as a whole command, on trees of several sizes and shapes."""

import cProfile
import pstats
import subprocess

import numpy as np

import coalescent as co
from coalescent.descriptive.overview import Overview
from harness import (
    COALESCENT,
    LONG_SECONDS,
    SCRATCH,
    arguments,
    figure,
    save_table,
    simulated,
    table,
    timed,
    whole_command,
)

args = arguments(__doc__)
rng = np.random.default_rng(args.seed)


def deep(size):
    """Each haplotype descends from the one before."""
    return np.tri(size + 1, size, -1, dtype=int), rng.integers(1, 3, size + 1)


def wide(size):
    """All descend straight from one."""
    return np.eye(size + 1, size, -1, dtype=int), np.append(size // 4, rng.integers(1, 3, size))


INPUTS = {
    "tiny": simulated(8, 2, 0, args.seed),
    "usual": simulated(60, 10, 0, args.seed),
    "ten times usual": simulated(600, 70, 0, args.seed),
    "deep": deep(40),
    "deep, ten times": deep(400),
    "star-like": simulated(60, 50, 100, args.seed),
    "star-like, ten times": simulated(600, 400, 100, args.seed),
    "wide": wide(40),
    "wide, ten times": wide(400),
    "long": simulated(12, 50, 0, args.seed),
    "long, ten times": simulated(12, 500, 0, args.seed),
}


def features(path):
    """By name, the call and the command. Both read the file, and take the root as unknown."""

    def read():
        return co.read(path, root="unknown")

    theta = float(f"{co.mle(read(), draws=1000, random_seed=1).theta:.2g}")
    thetas, seed = np.linspace(theta / 2, 2 * theta, 91), {"random_seed": 1}
    grid, newick = f"{theta / 2}:{2 * theta}:{theta / 60}", f"{SCRATCH.name}/trees.nwk"
    return {
        "`check`": (lambda: Overview(read()).summary(), ["check"]),
        "`tree`": (lambda: co.TreeDiagram(read()).summary(), ["tree"]),
        "`likelihood`": (lambda: co.likelihood(read(), theta, **seed), ["likelihood", "--theta", theta]),
        "91 θ": (lambda: co.likelihood_curve(read(), thetas, **seed), ["likelihood", "--theta", grid]),
        "`mle`": (lambda: co.mle(read(), **seed), ["mle"]),
        "with growth": (lambda: co.mle(read(), fit_growth=True, **seed), ["mle", "--fit-growth"]),
        "`posterior`": (lambda: co.posterior(read(), **seed), ["posterior"]),
        "`ancestry`": (lambda: co.ancestry(read(), **seed), ["ancestry"]),
        "100 trees": (
            lambda: [tree.newick() for tree in co.ancestry(read(), theta, **seed).genealogies(100, **seed)],
            ["ancestry", "--theta", theta, "--newick", newick],
        ),
    }


def cells(call, words, path):
    """The seconds in Python, with the share spent in the core, and those of the command."""
    profile, seeded = cProfile.Profile(), ["--seed", 1] * (words[0] not in ("check", "tree"))
    try:
        seconds = timed(lambda: profile.runcall(call), 1)
        own = pstats.Stats(profile).stats
        command = whole_command([COALESCENT, *words, path, "--root", "unknown", *seeded], args.repeats)[0]
    except (co.UnreliableError, subprocess.CalledProcessError):
        return "refused", "refused"
    core = sum(
        row[2]
        for (_, _, name), row in own.items()
        if "_core" in name or "builtins." in name.partition(" of ")[2]
    )
    # The profiler slows Python but not the core, so a quick call is timed again without it.
    seconds = timed(call, args.repeats) if seconds < LONG_SECONDS / 2 else seconds
    return figure(seconds) + f" ({min(core / seconds, 1):.0%})" * bool(seeded), figure(command)


rows = []
for name, (haplotypes, counts) in INPUTS.items():
    path = save_table("data", haplotypes, counts)
    jobs = features(path)
    label = f"{name}: {counts.sum():,}, {haplotypes.shape[1]:,}"
    rows.append([(label, label), *(cells(*job, path) for job in jobs.values())])
for side, title in enumerate(["In Python", "As a command"]):
    table([title, *jobs], ([cell[side] for cell in row] for row in rows))
