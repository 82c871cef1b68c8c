"""How the Markov chain's cost grows with the sample: whole commands, and then single sweeps."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import chain_inputs
import coalescent as co
from coalescent.engines.finite_sites import chain_loci
from coalescent.engines.mcmc import Locus, Specification
from coalescent.engines.mcmc.chains import CHAINS, Chains
from harness import SCRATCH, figure, table

FOLDER = Path(SCRATCH.name)


def command(label: str, question: str, path: Path, *options: str) -> list[object]:
    words = [sys.executable, "-m", "coalescent", question, path, *options, "--seed", "1", "--threads", "1"]
    _, status, usage = os.wait4(
        subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0
    )
    assert status == 0, words
    shown = " ".join([question, *options])
    return [label, f"`{shown}`", figure(usage.ru_utime + usage.ru_stime), figure(usage.ru_maxrss / 1024)]


def commands() -> Iterator[list[object]]:
    yield command("200 barcodes, star-like", "skyline", chain_inputs.star(FOLDER, 200))
    mitochondria = chain_inputs.mitochondria(FOLDER)
    yield command("1,000 mitochondrial genomes", "ancestry", mitochondria)
    outbreak = chain_inputs.outbreak(FOLDER, 1000)
    yield command("1,000 dated genomes", "ancestry", outbreak, "--dates", "names")


def sweep(label: str, locus: Locus, sweeps: int) -> list[object]:
    chains = Chains([locus], Specification(), (), 1, 1)
    chains.advance(2 * sweeps, is_recorded=False)
    start = time.process_time()
    chains.advance(sweeps, is_recorded=False)
    milliseconds = 1000 * (time.process_time() - start) / (CHAINS * sweeps)
    return [label, f"{locus.tips:,}", f"{locus.length:,}", figure(milliseconds)]


def sweeps() -> Iterator[list[object]]:
    (star,) = chain_loci(co.read(chain_inputs.star(FOLDER)))
    for unlisted in (0, 10**5, 10**8):
        patterns = replace(star.patterns, unlisted_sites=unlisted)
        yield sweep("Star-like, with more invariant sites", replace(star, patterns=patterns), 200)
    for tips, count in ((100, 400), (1000, 100), (10_000, 24)):
        (dated,) = chain_loci(co.read(chain_inputs.outbreak(FOLDER, tips), dates="names"))
        yield sweep("Dated genomes", dated, count)


table(["Simulated sample", "Command", "CPU seconds", "Peak MB"], commands())
table(["Simulated sample", "Sequences", "Sites", "Milliseconds a sweep"], sweeps())
