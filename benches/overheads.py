"""What a command or a call costs beyond its work."""

import numpy as np

import coalescent as co
from harness import (
    COALESCENT,
    SCRATCH,
    arguments,
    figure,
    simulated_table,
    table,
    timed,
    whole_command,
)

args = arguments(__doc__)
small, usual = co.datasets.load("wakeley-2009"), simulated_table(60, 10, 0, args.seed)


def command(*words):
    return whole_command([COALESCENT, *words], 3 * args.repeats)[0]


def beyond_work(**options):
    def once():
        results = []
        seconds = timed(lambda: results.append(co.likelihood(small, 2, **options)), 1)
        return seconds - results[0].seconds - results[0].setup_seconds

    return np.median([once() for _ in range(300)])


def many_loci(count):
    loci = [co.read(simulated_table(60, 10, 0, args.seed + index)) for index in range(count)]
    return timed(lambda: co.mle(loci, random_seed=1), args.repeats)


jobs = {
    "`coalescent --help`": command("--help"),
    "`coalescent ms 4 1 -t 1`": command("ms", 4, 1, "-t", 1),
    "`coalescent mle griffiths-tavare-1994`": command("mle", "griffiths-tavare-1994"),
    "`coalescent convert`, usual data": command("convert", usual, f"{SCRATCH.name}/out.fasta"),
    "`coalescent mle --plot`, usual data": command("mle", usual, "--plot", f"{SCRATCH.name}/out.png"),
    "`coalescent ancestry --report`, usual data": command(
        "ancestry", usual, "--report", f"{SCRATCH.name}/out.html"
    ),
    "`co.likelihood` of 5 sequences, the whole call": timed(lambda: co.likelihood(small, 2), 300),
    "the same by sampling, beyond its set-up and draws": beyond_work(method="mean-field", draws=100),
    "`co.mle` of 4 usual loci": many_loci(4),
    "`co.mle` of 40": many_loci(40),
}
table(["Job", "Milliseconds"], ([name, figure(1000 * seconds)] for name, seconds in jobs.items()))
