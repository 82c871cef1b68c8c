"""Runs the core's structured chains under the stopping rule of all chains."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats, Integers
from coalescent._util.progress import progress_bar
from coalescent.engines.mcmc import Locus, LogPrior, Specification
from coalescent.engines.mcmc.chains import CHAINS
from coalescent.engines.mcmc.diagnostics import Diagnosis
from coalescent.engines.mcmc.draws import Indices
from coalescent.engines.mcmc.run import LEAST_ESS, Progress, settle
from coalescent.engines.migration.patterns import Pattern
from coalescent.engines.options import RunOptions
from coalescent.errors import UnreliableError

# Populations that hardly differ need far more sweeps than one population does. So the stopping rule, whose
# patience is a number of visits to nodes and mutations, is told of only one visit in so many.
PATIENCE = 15


# By the kind of parameter: theta, migration, ancestral_theta and split_time, in mutations per locus.
Priors = Mapping[str, LogPrior]


@dataclass(frozen=True)
class Layout:
    """The model as the core takes it. A parameter is named by its place in ``priors``."""

    priors: list[LogPrior]
    sizes: list[int]
    routes: list[tuple[int, int, int]]
    split: int | None
    kappa: LogPrior
    alpha: LogPrior


@dataclass(frozen=True, eq=False)
class Sweeps:
    """Recorded sweeps. Each array ends in a row for each chain, and times are in mutations per locus.

    Attributes
    ----------
    thetas, flows
        For each population and then any ancestral one; and for each of the pattern's flows.
    lengths
        The time that lineages spent in each population.
    others
        ``root_age``, ``kappa`` and ``alpha``, as means over the loci; ``mutations`` and ``migrations``.
    """

    stride: int
    thetas: Floats
    flows: Floats
    split_times: Floats | None
    lengths: Floats
    others: dict[str, Floats]

    def trace(self, pattern: Pattern, time_unit: float = 1.0) -> dict[str, Floats]:
        """By the names of a trace file, which number the populations unless all labels are plain words."""
        names = pattern.populations
        if not all(re.fullmatch(r"[\w.-]+", name) and "_to_" not in name for name in names):
            names = tuple(str(place + 1) for place in range(len(names)))
        trace = {"theta": self.thetas[: len(names)].sum(axis=0)}
        trace |= {f"theta_{name}": thetas for name, thetas in zip(names, self.thetas, strict=False)}
        for ((source, destination), *rest), flows in zip(pattern.flows, self.flows, strict=True):
            trace["migration" if len(rest) > 1 else f"migration_{names[source]}_to_{names[destination]}"] = (
                flows
            )
        if self.split_times is not None:
            trace |= {"split_time": self.split_times * time_unit, "ancestral_theta": self.thetas[-1]}
        return trace | self.others | {"root_age": self.others["root_age"] * time_unit}


@dataclass(frozen=True, eq=False, kw_only=True)
class StructuredDraws:
    """``places`` has the chance that each locus's root (a row) lay in each population, or in their ancestor.
    ``trees`` has each locus's ``children`` in the chains' last states. The rest is as in `Draws`.
    """

    recorded: Sweeps = field(repr=False)
    places: Floats = field(repr=False)
    trees: list[Indices] = field(repr=False)
    diagnoses: dict[str, Diagnosis] = field(repr=False)
    doubts: tuple[str, ...]
    sweeps: int
    seconds: float

    @property
    def ess(self) -> float:
        return min(each.ess for each in self.diagnoses.values())


class _Chains:
    def __init__(
        self,
        loci: Sequence[Locus],
        demes: list[Integers],
        pattern: Pattern,
        priors: Priors,
        options: RunOptions,
    ) -> None:
        count = len(pattern.populations)
        sizes = [0] * count if pattern.equal_sizes else list(range(count))
        kinds = ["theta"] * (sizes[-1] + 1)
        if pattern.split:
            sizes.append(len(kinds))
            kinds.append("ancestral_theta")
        self.pattern, self.first_flow = pattern, len(kinds)
        kinds += ["migration"] * len(pattern.flows) + ["split_time"] * pattern.split
        # Going back, a lineage moves from the destination to the source.
        routes = [
            (destination, source, index)
            for index, flow in enumerate(pattern.flows, self.first_flow)
            for source, destination in flow
        ]
        usual = Specification()
        self.layout = Layout(
            [priors[kind] for kind in kinds],
            sizes,
            routes,
            len(kinds) - 1 if pattern.split else None,
            usual.kappa_prior(),
            usual.alpha_prior(min(locus.length for locus in loci)),
        )
        self.size = sum(2 * locus.tips + locus.native.changes for locus in loci) // PATIENCE
        self.native = _core.StructuredChains(
            [locus.native for locus in loci],
            [
                np.repeat(rows, locus.patterns.counts).tolist()
                for locus, rows in zip(loci, demes, strict=True)
            ],
            self.layout,
            CHAINS,
            options.seed,
            options.threads,
        )

    def advance(self, sweeps: int, progress: Progress = None, *, is_recorded: bool = True) -> None:
        self.native.advance(sweeps, is_recorded, progress)
        if self.native.is_saturated:
            raise UnreliableError(
                "the sequences differ so much that they set no limit to the age of their ancestor; check the "
                "alignment, and any length or prior that was given"
            )

    def recorded(self, first_sweep: int, most: int = 10**9) -> Sweeps:
        stride, values = self.native.trace(first_sweep, most)
        names, layout = _core.STRUCTURED_COLUMNS, self.layout
        ends = np.cumsum([len(names), len(self.pattern.populations), len(layout.priors)])
        others, lengths, drawn = np.split(np.moveaxis(values.reshape(CHAINS, -1, ends[-1]), -1, 0), ends[:2])
        return Sweeps(
            stride,
            drawn[layout.sizes],
            drawn[self.first_flow : layout.split],
            None if layout.split is None else drawn[layout.split],
            lengths,
            dict(zip(names, others, strict=True)),
        )

    def watched(self, first_sweep: int, most: int) -> dict[str, Floats]:
        trace = self.recorded(first_sweep, most).trace(self.pattern)
        # Hidden mutations reach the results only through the ages and sizes, which are watched.
        return {name: values for name, values in trace.items() if name != "mutations"}


def run_structured(
    loci: Sequence[Locus],
    demes: list[Integers],
    pattern: Pattern,
    priors: Priors,
    options: RunOptions,
) -> StructuredDraws:
    """``demes`` has, for each locus, the place of each row's population in the pattern."""
    began, budget = time.perf_counter(), options.budget
    with progress_bar("sampling genealogies") as progress:
        chains = _Chains(loci, demes, pattern, priors, options)
        warm_up, sweeps, verdict = settle(chains, LEAST_ESS, budget.draws, budget.seconds, began, progress)
    roots = chains.native.roots(verdict.first_sweep).reshape(-1, len(loci))
    return StructuredDraws(
        recorded=chains.recorded(verdict.first_sweep),
        places=np.array([(roots == deme).mean(axis=0) for deme in range(len(chains.layout.sizes))]).T,
        trees=[chains.native.children(locus).reshape(CHAINS, -1, 2) for locus in range(len(loci))],
        diagnoses=verdict.diagnoses,
        doubts=verdict.doubts(),
        sweeps=CHAINS * (warm_up + sweeps),
        seconds=time.perf_counter() - began,
    )
