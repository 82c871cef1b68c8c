"""Of five simulated samples of each size, how many are summed exactly within 60 s and 8 GB."""

import coalescent as co
from harness import arguments, simulated, table

args = arguments(__doc__)
SIZES = [(1, 10_000), (3, 100), (3, 500), (5, 50), (5, 100), (10, 40), (30, 10), (30, 15)]


def is_done(theta: float, n: int, seed: int) -> bool:
    try:
        sample = co.Sample(*simulated(n, theta, 0, seed))
        return co.likelihood(sample, theta, method="exact", max_memory=8).seconds < 60
    except co.TooLargeError:
        return False


done = [sum(is_done(*size, args.seed + index) for index in range(5)) for size in SIZES]
table(["θ, n", *(f"{theta}, {n:,}" for theta, n in SIZES)], [["Done", *done]])
