"""The simulator beside ms and scrm. Output is thrown away."""

import math
import shutil

import coalescent as co
from harness import COALESCENT, arguments, figure, table, timed, times, whole_command

args = arguments(__doc__)
TUTORIAL = "-t 8 -I 2 3 5 -ma x 8 0 x -n 1 0.5 -n 2 0.25 -en 0.7 1 1 -ej 0.7 2 1"
# Name, sample size, flags, and the replicates that take ms a second or two.
JOBS = [
    ("two demes that split (the ABC tutorial's)", 8, TUTORIAL, 400_000),
    ("n = 10", 10, "-t 5", 400_000),
    ("n = 100", 100, "-t 20", 20_000),
    ("n = 1,000, with growth", 1000, "-t 100 -G 5", 600),
    ("three demes", 60, "-t 5 -I 3 20 20 20 2", 25_000),
    ("recombination", 20, "-t 10 -r 10 1000", 20_000),
    ("much recombination", 50, "-t 100 -r 200 100000", 200),
]


def microseconds(command: str, replicates: int) -> float:
    """For one replicate of a whole command, whose count is left as {}. Start-up is included."""
    if not shutil.which(command.split()[0]):
        return math.nan
    return 1e6 * whole_command(command.format(replicates), args.repeats)[0] / replicates


def row(name: str, n: int, flags: str, count: int) -> list[str]:
    def in_python(threads: int) -> float:
        simulation = co.simulate(f"{n} {flags}", 4 * count, num_threads=threads)
        return 1e6 * timed(simulation.statistics, args.repeats) / (4 * count)

    model = f"{n} {{}} {flags}"
    one, two = (microseconds(f"{COALESCENT} ms {model} --threads {threads}", 6 * count) for threads in (1, 2))
    ms, scrm = microseconds(f"ms {model}", count), microseconds(f"scrm {model}", count // 4)
    statistics, piped = in_python(1), microseconds(f"ms {model} | sample_stats", count)
    text = [figure(one), *map(times, (one / two, ms / one, scrm / one))]
    return [name, *text, figure(statistics), *map(times, (statistics / in_python(2), piped / statistics))]


header = ["Model", "Text, µs", "On two threads", "Over `ms`", "Over `scrm`"]
header += ["Statistics, µs", "On two threads", "Over `ms` and `sample_stats`"]
table(header, (row(*job) for job in JOBS))
