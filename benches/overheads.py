"""What a command or a call costs beyond its work, and the features that add to another's time."""

import numpy as np
from homoplasy import observed, simulated

import coalescent as co
from harness import (
    COALESCENT,
    SCRATCH,
    arguments,
    figure,
    simulated_table,
    table,
    timed,
    times,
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


def correction(n):
    """On the first simulated sample with much homoplasy."""
    trees = (simulated(seed, False, (n, n))[0] for seed in range(args.seed, 10**6))
    samples = (observed(each) for each in trees if each.num_sites > n**0.7)
    sample = next(each for each in samples if 0.33 < each.treatment.homoplasy < 0.4)
    co.write(sample, path := f"{SCRATCH.name}/hot.fasta")
    row = [f"{n:,}, {sample.treatment.mutations}, {sample.treatment.homoplasy:.2f}"]
    for words in (["mle"], ["mle", "--fit-growth"], ["posterior"], ["ancestry"]):
        on, off = (
            whole_command([COALESCENT, *words, path, "--non-recombining", "--seed", 1, *more], args.repeats)[
                0
            ]
            for more in ([], ["--uncorrected"])
        )
        row.append(f"{figure(on)} s, {times(on / off)}")
    return row


header = ["Corrected: n, changes, h", "`mle`", "with growth", "`posterior`", "`ancestry`"]
table(header, map(correction, (20, 60, 600)))
