"""The simulator beside ms and scrm, in CPU seconds on one thread. Output is thrown away."""

import math
import shutil

import coalescent as co
from harness import COALESCENT, arguments, figure, table, timed, times, whole_command

args = arguments(__doc__)
TUTORIAL = "-t 8 -I 2 3 5 -ma x 8 0 x -n 1 0.5 -n 2 0.25 -en 0.7 1 1 -ej 0.7 2 1"
# Name, sample size, flags, and the replicates that take ms about a second.
JOBS = [
    ("two demes that split (the ABC tutorial's)", 8, TUTORIAL, 200_000),
    ("n = 10", 10, "-t 5", 200_000),
    ("n = 100", 100, "-t 20", 8000),
    ("n = 1,000, with growth", 1000, "-t 100 -G 5", 150),
    ("three demes", 60, "-t 5 -I 3 20 20 20 2", 12_000),
    ("recombination", 20, "-t 10 -r 10 1000", 15_000),
    ("much recombination", 50, "-t 100 -r 200 100000", 120),
]


def microseconds(command: str, replicates: int) -> float:
    """For one replicate of a whole command, whose count is left as {}. Start-up is included."""
    if not shutil.which(command.split()[0]):
        return math.nan
    return 1e6 * whole_command(command.format(replicates), args.repeats, cpu=True)[0] / replicates


def row(name: str, n: int, flags: str, count: int) -> list[str]:
    model = f"{n} {{}} {flags}"
    text = microseconds(f"{COALESCENT} ms {model} --threads 1", 6 * count)
    ms, scrm = microseconds(f"ms {model}", count), microseconds(f"scrm {model}", count // 4)
    simulation = co.simulate(f"{n} {flags}", 4 * count, num_threads=1)
    statistics = 1e6 * timed(simulation.statistics, args.repeats, cpu=True) / (4 * count)
    piped = microseconds(f"ms {model} | sample_stats", count)
    return [
        name,
        figure(text),
        times(ms / text),
        times(scrm / text),
        figure(statistics),
        times(piped / statistics),
    ]


header = ["Model", "Text, µs", "Over `ms`", "Over `scrm`", "Statistics, µs", "Over `ms` and `sample_stats`"]
table(header, (row(*job) for job in JOBS))
