"""What the benchmark scripts share: inputs, timing and tables."""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msprime
import numpy as np
import tskit

COALESCENT = str(Path(sys.executable).with_name("coalescent"))
LONG_SECONDS = 1.0
SCRATCH = tempfile.TemporaryDirectory()


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--repeats", type=int, default=3, help="runs of which the median is shown")
    parser.add_argument("--seed", type=int, default=2027, help="of the simulated inputs")
    return parser.parse_args()


def mutated(n: int, theta: float, growth: float, seed: int) -> tskit.TreeSequence:
    """Under infinite sites, from msprime."""
    demography = msprime.Demography.isolated_model([0.5], growth_rate=[growth])
    trees = msprime.sim_ancestry(n, ploidy=1, demography=demography, random_seed=seed)
    # With the tree's own seed, the mutations would depend on its times.
    options = {"discrete_genome": False, "model": msprime.BinaryMutationModel(), "random_seed": seed + 10**6}
    return msprime.sim_mutations(trees, theta, **options)


def simulated(n: int, theta: float, growth: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Distinct 0/1 rows and their counts."""
    return np.unique(mutated(n, theta, growth, seed).genotype_matrix().T, axis=0, return_counts=True)


def inside(value: float, interval: Sequence[float]) -> bool:
    return bool(interval[0] <= value <= interval[1])


def simulated_table(n: int, theta: float, growth: float, seed: int) -> Path:
    return save_table(f"simulated_{n}_{theta}_{growth}_{seed}", *simulated(n, theta, growth, seed))


def save_table(name: str, rows: np.ndarray, counts: np.ndarray) -> Path:
    path = Path(SCRATCH.name) / f"{name}.txt"
    np.savetxt(path, np.column_stack([rows, counts]), fmt="%d")
    return path


def whole_command(command: str | Sequence[object], repeats: int, cpu: bool = False) -> tuple[float, float]:
    """The median wall or CPU seconds of a command or shell line, and its peak memory in MB."""

    def once() -> tuple[float, float]:
        # A fresh parent keeps this script's memory out of the child's peak.
        measure = (
            "import resource as r, subprocess as s, sys, time; t = time.perf_counter(); "
            "s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL, check=True); "
            "u = r.getrusage(r.RUSAGE_CHILDREN); "
            "print(time.perf_counter() - t, u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
        )
        words = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else map(str, command)
        wall, used, megabytes = map(float, output([sys.executable, "-S", "-c", measure, *words]).split())
        return used if cpu else wall, megabytes

    return medians(repeated(once, repeats))


def timed(call: Callable[[], object], repeats: int, cpu: bool = False) -> float:
    clock = time.process_time if cpu else time.perf_counter

    def once() -> tuple[float]:
        start = clock()
        call()
        return (clock() - start,)

    return medians(repeated(once, repeats))[0]


def repeated(run: Callable[[], Sequence[float]], repeats: int) -> list[Sequence[float]]:
    """Runs whose first figure is their seconds. A long one is steady enough alone."""
    first = run()
    return [first, *(run() for _ in range(repeats - 1) if first[0] < LONG_SECONDS)]


def medians(runs: Iterable[Sequence[float]]) -> tuple[float, ...]:
    return tuple(statistics.median(column) for column in zip(*runs, strict=True))


def output(command: Sequence[object]) -> str:
    words = list(map(str, command))
    return subprocess.run(words, capture_output=True, text=True, check=True, cwd=SCRATCH.name).stdout


def figure(value: float) -> str:
    """Two significant digits. A peer that is not on the path leaves its cell empty."""
    return "" if math.isnan(value) else f"{float(f'{value:.2g}'):,.10g}"


def times(ratio: float) -> str:
    return figure(ratio) and f"{figure(ratio)}×"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, a row at a time."""
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
