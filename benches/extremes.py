"""Whole commands on extreme samples, in CPU seconds on one thread."""

import numpy as np

from harness import COALESCENT, arguments, figure, save_table, simulated, table, whole_command

args = arguments(__doc__)
INPUTS = {
    "20,000 sequences, θ = 5": (simulated(20_000, 5, 0, args.seed), "zeros", 5),
    "5,000 sites on one edge": ((np.repeat([[0], [1]], 5000, axis=1), [6, 4]), "unknown", 560),
    "1,000 children of one haplotype": ((np.eye(1001, 1000, -1), [20] + [1] * 1000), "unknown", 570),
    "400 sequences from growth 5,000, at constant size": (
        simulated(400, 3000, 5000, args.seed),
        "unknown",
        230,
    ),
}


def row(name: str) -> list[str]:
    data, root, theta = INPUTS[name]
    shared = [save_table("data", *data), "--root", root, "--seed", 1, "--threads", 1]
    runs = (
        whole_command([COALESCENT, *words, *shared], 1, cpu=True)
        for words in (["mle"], ["ancestry", "--theta", theta])
    )
    return [name, root.replace("zeros", "known"), *(figure(each) for run in runs for each in run)]


table(["Sample", "Root", "`mle`, s", "Peak MB", "`ancestry --theta`, s", "Peak MB"], map(row, INPUTS))
