"""Races over a grid of simulated samples, as in Tewari and Spouge (2015)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from coalescent._util.checks import positive_number, resolve_seed, whole_number
from coalescent._util.digits import columns, significant
from coalescent._util.progress import progress_bar
from coalescent.errors import InputError
from coalescent.models.grids import checked_theta
from coalescent.results.display import Displayed, plain_fields
from coalescent.simulation.replicates import simulate
from coalescent.workbench.race import CONTENDERS, Methods, by_name, compare


@dataclass(frozen=True)
class Heat:
    """One proposal on one simulated sample, by equal ``"draws"`` or ``"time"``. ``relative`` is its ESS over
    SD's.
    """

    theta: float
    n: int
    data_set: int
    mutations: int
    equal: str
    method: str
    ess: float
    relative: float
    reliable: bool


@dataclass(frozen=True, eq=False)
class Benchmark(Displayed):
    """Every `Heat`, with the budgets that they had."""

    heats: tuple[Heat, ...]
    draws: int
    seconds: float
    random_seed: int
    notes: tuple[str, ...] = ()

    def cells(self, equal: str) -> dict[tuple[float, int], dict[str, float]]:
        """For each θ and n, each method's ESS over SD's, as a geometric mean over the data sets."""
        logs: dict[tuple[float, int], dict[str, list[float]]] = {}
        for heat in (heat for heat in self.heats if heat.equal == equal):
            logs.setdefault((heat.theta, heat.n), {}).setdefault(heat.method, []).append(
                math.log(heat.relative)
            )
        return {
            cell: {name: math.exp(np.mean(each)) for name, each in row.items()} for cell, row in logs.items()
        }

    def summary(self) -> str:
        parts = []
        for equal, budget in (("draws", f"{self.draws:,} draws"), ("time", f"{self.seconds:g} s")):
            cells = self.cells(equal)
            doubted = {(h.theta, h.n, h.method) for h in self.heats if h.equal == equal and not h.reliable}
            rows = [["θ", "n", *(f"{name} " for name in next(iter(cells.values())))]]
            for (theta, n), row in cells.items():
                marks = ["*" if (theta, n, name) in doubted else " " for name in row]
                rows.append(
                    [
                        f"{theta:g}",
                        str(n),
                        *(significant(x, 2) + m for x, m in zip(row.values(), marks, strict=True)),
                    ]
                )
            parts.append(f"ESS over SD's, after {budget} each\n{columns(rows)}")
        return "\n\n".join(
            [*parts, f"* the weights of at least one run cannot be trusted; seed {self.random_seed}"]
        )

    def records(self) -> list[dict[str, Any]]:
        return [plain_fields(heat) for heat in self.heats]


def benchmark(
    *,
    thetas: Sequence[float] = (1, 3, 5),
    sizes: Sequence[int] = (50, 75, 100),
    data_sets: int = 3,
    methods: Methods = CONTENDERS,
    draws: int = 100_000,
    seconds: float = 0.2,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Benchmark:
    """`compare` on simulated samples at their true θ, by equal ``draws`` and by equal ``seconds``. SD always
    runs.
    """
    contenders, seed = by_name(methods), resolve_seed(random_seed)
    contenders.setdefault("sd", "sd")
    budgets: dict[str, dict[str, Any]] = {
        "draws": {"draws": whole_number("draws", draws, 1)},
        "time": {"seconds": positive_number("seconds", seconds)},
    }
    replicates = range(whole_number("the number of data sets", data_sets, 1, 10_000))
    grid = list(
        product(map(checked_theta, thetas), [whole_number("a sample size", n, 2) for n in sizes], replicates)
    )
    if not grid:
        raise InputError("the grid needs at least one θ and one sample size")
    heats = []
    with progress_bar("benchmark") as progress:
        for index, (theta, n, replicate) in enumerate(grid):
            sample = simulate(f"{n} -t {theta!r}", len(grid), random_seed=seed)[index]
            for equal, budget in budgets.items():
                options = {
                    "methods": contenders,
                    "random_seed": (seed + index) % 2**64,
                    "num_threads": num_threads,
                }
                race = compare(sample, theta, exact=False, **budget, **options)  # type: ignore[arg-type]
                for name, run in race.results.items():
                    relative = run.ess / race["sd"].ess
                    heats.append(
                        Heat(
                            theta,
                            n,
                            replicate + 1,
                            run.mutations,
                            equal,
                            name,
                            run.ess,
                            relative,
                            run.reliable,
                        )
                    )
            if progress:
                progress((index + 1) / len(grid))
    return Benchmark(tuple(heats), int(draws), float(seconds), seed)
