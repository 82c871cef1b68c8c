"""Whether ABC stays right on imperfect data, at the edge of its prior, and with a forest."""

import numpy as np
from scipy import stats

import coalescent as co
from coalescent import abc
from harness import arguments, table

args = arguments(__doc__)
rng = np.random.default_rng(args.seed)
LENGTH, DATA_SETS = 1000, 200


def bases(sample: co.Sample) -> np.ndarray:
    """The simulated sites, spread in their order over an alignment of nucleotides."""
    letters = np.full((sample.n, LENGTH), "A")
    columns = np.sort(rng.choice(LENGTH, sample.num_sites, replace=False))
    letters[:, columns] = np.where(sample.haplotypes[sample.row_haplotypes], "G", "A")
    return letters


def scattered(share: float):
    return lambda n: rng.random((n, LENGTH)) < share


def ragged(share: float):
    """Half of the sequences lack that share of the locus."""
    return lambda n: (rng.random((n, 1)) < 0.5) & (np.arange(LENGTH) < share * LENGTH)


def data_row(label: str, n: int, flags: str, lose) -> list[str]:
    line = f"{n} -t {{theta}} {flags}"
    reference = abc.simulate(
        abc.Model(line, {"theta": "loguniform(0.3, 300)"}), 60_000, random_seed=args.seed
    )
    ratios, sites, covered = [], [], []
    for sample in co.simulate(line, DATA_SETS, parameters={"theta": 12}, random_seed=args.seed + 1):
        letters = np.where(lose(n), "N", bases(sample))
        observed = reference.summarise(co.Sample(["".join(row) for row in letters]))
        posterior = abc.fit(reference, observed, extrapolate=True)
        ratios.append(posterior.median["theta"] / 12)
        sites.append((observed["ss"], sample.num_sites))
        covered.append(posterior.interval["theta"][0] <= 12 <= posterior.interval["theta"][1])
    found, true = np.sum(sites, axis=0)
    return [label, f"{np.median(ratios):.2f}", f"{found / true:.2f}", f"{np.mean(covered):.0%}"]


DATA = [
    ("complete", 30, "", scattered(0)),
    ("2% of bases missing", 30, "", scattered(0.02)),
    ("10% of bases missing", 30, "", scattered(0.1)),
    ("2% missing, 200 sequences", 200, "", scattered(0.02)),
    ("2% missing, growth", 30, "-G 20", scattered(0.02)),
    ("half lack half of the locus", 30, "", ragged(0.5)),
    ("recombining", 30, "-r 20 1000", scattered(0)),
    ("recombining, 2% missing", 30, "-r 20 1000", scattered(0.02)),
]
table(["Data", "θ over the truth", "S over the truth", "Coverage"], (data_row(*case) for case in DATA))


def bound_row(label: str, line: str, priors: dict[str, str], loci: int) -> list[str]:
    """The share of fits that are called unreliable, by where the true θ lies."""
    reference = abc.simulate(abc.Model(line, priors, loci=loci), 40_000, random_seed=args.seed)
    cells = [label]
    for theta, count in ((priors["theta"], 500), (10, 100), (20, 100), (40, 100)):
        model = abc.Model(line, priors | {"theta": theta}, loci=loci)
        data = abc.simulate(model, count, random_seed=args.seed + 1)
        rows = np.column_stack([data[name] for name in data.statistics])
        named = [bool(abc.fit(reference, row, extrapolate=True).bounds_passed) for row in rows]
        cells.append(f"{np.mean(named):.1%}")
    return cells


SPLIT = {"theta": "uniform(1, 9)", "T": "uniform(0.05, 1.45)", "M": "loguniform(0.1, 10)"}
BOUNDS = [
    ("θ, one locus", "20 -t {theta}", {"theta": "uniform(0, 10)"}, 1),
    ("θ, ten loci", "20 -t {theta}", {"theta": "loguniform(0.1, 10)"}, 10),
    ("θ, split time and migration, five loci", "12 -t {theta} -I 2 6 6 {M} -ej {T} 2 1", SPLIT, 5),
]
header = ["Parameters", "Truth from the prior", "θ at its bound", "Twice the bound", "Four times"]
table(header, (bound_row(*case) for case in BOUNDS))


def forest_row(label: str, means: list[float], noise: int, rows: int) -> list[str]:
    """Models that differ in the mean of one normal statistic, whose probabilities are known exactly."""
    labels = np.arange(rows) % len(means)
    columns = {"x": rng.normal(np.array(means)[labels])} | {
        f"z{i}": rng.normal(size=rows) for i in range(noise)
    }
    reference, errors = abc.Table.from_arrays({}, columns, model=labels), []
    for x in (-1, 0, 0.5, 1, 2):
        choice = abc.choose_model(
            reference, [x, *rng.normal(size=noise)], method="forest", random_seed=args.seed
        )
        exact = stats.norm.pdf(x, means) / stats.norm.pdf(x, means).sum()
        errors.append(np.abs(list(choice.probabilities.values()) - exact).max())
    return [label, f"{rows:,}", f"{max(errors):.3f}"]


FORESTS = [("two", [0, 1], 0, 40_000), ("two, five useless statistics", [0, 1], 5, 20_000)]
FORESTS += [("three", [-1, 0, 1], 1, 15_000)]
table(["Models", "Rows", "Largest error of a forest's probability"], (forest_row(*case) for case in FORESTS))
