"""The Markov chain's effective draws in a CPU second, beside BEAST's where `beast-mcmc` is on the path.

The real alignments are those that the tests compare with, in ../shared/data.
"""

import math
import time
from pathlib import Path

import numpy as np

import beast
import chain_inputs
import coalescent as co
from coalescent.engines.finite_sites import chain_loci
from coalescent.engines.mcmc import FittedSkyline, Specification, run_chains
from coalescent.engines.mcmc.diagnostics import diagnose
from harness import SCRATCH, figure, table

FOLDER, REAL = Path(SCRATCH.name), chain_inputs.REAL
FILES = {
    "woodmouse": REAL / "real" / "woodmouse.fasta",
    "dolphin": REAL / "real" / "dolphin_dloop.fasta",
    "star, simulated": chain_inputs.star(FOLDER),
    "HCV": REAL / "history" / "hcv_egypt.fasta",
    "RSV-A": REAL / "history" / "rsv_a_g.fasta",
    "Ebola": REAL / "history" / "ebola_2014.fasta.gz",
    "outbreak, simulated": REAL / "history" / "sim1000.fasta.gz",
}
# The data, the model, and sweeps that take some seconds.
CASES = [
    ("woodmouse", "constant", 40_000),
    ("dolphin", "constant", 60_000),
    ("star, simulated", "constant", 40_000),
    ("HCV", "constant", 10_000),
    ("dolphin", "skyline", 30_000),
    ("star, simulated", "skyline", 24_000),
    ("HCV", "skyline", 12_000),
    ("RSV-A", "dated", 12_000),
    ("Ebola", "dated", 50_000),
    ("outbreak, simulated", "dated", 6_000),
]
BEAST_SECONDS = 30
# On a skyline BEAST gets too few draws in that time to measure.
RACED = [("woodmouse", "constant"), ("dolphin", "constant"), ("HCV", "constant")]


def least_ess(quantities: list[np.ndarray]) -> float:
    return min(diagnose(np.atleast_2d(values)).bulk_ess for values in quantities)


def row(name: str, model: str, sweeps: int) -> list[object]:
    loci = chain_loci(co.read(FILES[name], dates="names" if model == "dated" else "none"))
    specification = Specification(FittedSkyline()) if model == "skyline" else Specification()
    start = time.process_time()
    draws = run_chains(loci, specification, seed=1, threads=1, draws=sweeps)
    seconds = time.process_time() - start
    watched = [draws.trace[name] for name in ("root_age", "clock_rate") if name in draws.trace]
    ours = least_ess([*watched, draws.scales, *np.moveaxis(draws.skyline_thetas, -1, 0)]) / seconds
    theirs, reached = math.nan, ""
    if beast.IS_INSTALLED and (name, model) in RACED:
        quantities, seconds = beast.run_beast(FILES[name], model == "skyline", BEAST_SECONDS, FOLDER)
        theirs = least_ess(list(quantities)) / seconds
        reached = f" ({theirs * seconds:,.0f})"
    size = f"{loci[0].tips:,} × {loci[0].length:,}"
    return [name, size, model, figure(ours), figure(theirs) + reached]


header = ["Data", "Sequences × sites", "Model", "This chain", "BEAST (draws reached)"]
table(header, (row(*case) for case in CASES if FILES[case[0]].exists()))
