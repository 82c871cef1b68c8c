"""Of five simulated samples of each size, how many the exact sum expects to do within 60 s and 8 GB."""

import coalescent as co
from coalescent.engines.exact.engine import Exact
from coalescent.engines.options import RunOptions
from harness import arguments, simulated, table

args = arguments(__doc__)
SIZES = [(1, 10_000), (3, 100), (3, 500), (5, 50), (5, 100), (5, 200), (10, 40), (30, 10), (30, 15)]


def is_in_reach(theta: float, n: int, seed: int) -> bool:
    engine = Exact(co.Sample(*simulated(n, theta, 0, seed)), RunOptions.checked(method="exact"))
    return engine.predicted_seconds(1) < 60 and engine.bytes < 8e9


found = [sum(is_in_reach(*size, args.seed + index) for index in range(5)) for size in SIZES]
table(["θ, n", *(f"{theta}, {n:,}" for theta, n in SIZES)], [["In reach", *found]])
