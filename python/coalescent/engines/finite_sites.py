"""Runs the Markov chain on samples, under a `Model` and `RunOptions`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from coalescent._util.arrays import Integers
from coalescent._util.extras import require
from coalescent._util.files import PathLike, replacing
from coalescent.alignments.alignment import BINARY, MISSING
from coalescent.alignments.patterns import Patterns
from coalescent.engines.mcmc import Draws, FittedGrowth, Locus, LogPrior, Specification, run_chains
from coalescent.engines.mcmc.run import LEAST_ESS
from coalescent.engines.options import STANDARD_ERROR, RunOptions
from coalescent.engines.protocols import Work
from coalescent.models.demography import Populations
from coalescent.models.model import Model
from coalescent.samples.data import Data, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

# Where only the variable sites are known, so many others are supposed for each. The shape of the sites'
# rates makes up for an error in that. Data without conflicts are given enough to rule out repeats.
SUPPOSED_SITES, SUPPOSED_SITES_WITHOUT_CONFLICTS = 20, 1000
_A, _C, _G = 1, 2, 4


@dataclass(frozen=True)
class Diagnostics:
    """The worst R̂ and effective sample size, and the posterior medians of κ and of the gamma shape α."""

    r_hat: float
    ess: float
    kappa: float
    alpha: float


@dataclass(frozen=True, eq=False)
class Run:
    """The chain's draws, with the samples as it saw them."""

    draws: Draws
    samples: list[Sample]
    loci: list[Locus]

    @property
    def work(self) -> Work:
        doubts = tuple(f"The result is unreliable. {doubt}" for doubt in self.draws.doubts)
        return Work("mcmc", self.draws.sweeps, self.draws.seconds, doubts=doubts)

    @property
    def mean_mutations(self) -> float:
        return float(self.draws.trace["mutations"].mean())

    @cached_property
    def diagnostics(self) -> Diagnostics:
        kappa, alpha = (float(np.median(self.draws.trace[name])) for name in ("kappa", "alpha"))
        return Diagnostics(self.draws.r_hat, self.draws.ess, kappa, alpha)

    def to_arviz(self) -> Any:
        return require("arviz_base", "arviz").from_dict({"posterior": self.draws.trace})

    def write_trace(self, path: PathLike) -> None:
        """Writes one chain after another. Tracer needs the states to rise evenly, so they run on."""
        states, trace = self.draws.states, self.draws.trace
        chains, stride = len(trace["theta"]), states[1] - states[0] if states.size > 1 else 1
        columns = [stride * np.arange(chains * states.size), np.repeat(np.arange(1, chains + 1), states.size)]
        with replacing(path) as partial:
            np.savetxt(
                partial,
                np.column_stack([*columns, *(values.ravel() for values in trace.values())]),
                fmt=["%d", "%d", *["%.8g"] * len(trace)],
                delimiter="\t",
                header="\t".join(["state", "chain", *trace]),
                comments="",
            )


def run_chain(
    data: Data | Loci,
    model: Model,
    options: RunOptions,
    *,
    theta: float | LogPrior | None = None,
    groups: Mapping[str, Integers] | None = None,
    levels: Sequence[int] = (),
    ess: float = LEAST_ESS,
) -> Run:
    """A group is its number of sequences in each row, and ``levels`` are the numbers of lineages to date."""
    assert not isinstance(model.demography, Populations), "choose_method refuses these"
    history = FittedGrowth() if model.fit_growth else model.demography
    loci = chain_loci(data, groups)
    return run_specified(data, loci, Specification(history, theta), options, levels, ess)


def run_specified(
    data: Data | Loci,
    loci: list[Locus],
    specification: Specification,
    options: RunOptions,
    levels: Sequence[int] = (),
    ess: float = LEAST_ESS,
) -> Run:
    budget = options.budget
    draws = run_chains(
        loci,
        specification,
        seed=options.seed,
        threads=options.threads,
        draws=budget.draws,
        seconds=budget.seconds,
        ess=ess * max(STANDARD_ERROR / budget.standard_error, 1) ** 2,
        levels=levels,
    )
    run = Run(draws, sequences_of(data), loci)
    if options.trace is not None:
        run.write_trace(options.trace)
    return run


def chain_loci(data: Data | Loci, groups: Mapping[str, Integers] | None = None) -> list[Locus]:
    samples = sequences_of(data)
    rates = data.scaled([each.patterns for each in samples]).rates if isinstance(data, Loci) else (1.0,)
    tips = {
        name: np.flatnonzero(np.repeat(rows, samples[0].row_counts)).tolist()
        for name, rows in (groups or {}).items()
    }
    return [
        Locus(_as_nucleotides(sample), rate, tips, root_is_ancestor=sample.root in ("zeros", "consensus"))
        for sample, rate in zip(samples, rates, strict=True)
    ]


def _as_nucleotides(sample: Sample) -> Patterns:
    """The patterns with a length and any given ancestor, and with 0 and 1 as A and G."""
    patterns = sample.patterns
    columns = patterns.cells.shape[1]
    if sample.root == "zeros":
        patterns = replace(patterns, outgroup=np.full(columns, _A, np.uint8))
    elif sample.root == "consensus":
        carriers = np.array([patterns.counts @ (patterns.cells == 1 << base) for base in range(4)])
        patterns = replace(patterns, outgroup=(1 << carriers.argmax(axis=0)).astype(np.uint8))
    if patterns.length is None:
        is_clean = sample.has_complete_columns and sample.fits_infinite_sites()
        unlisted = max(columns, 1) * (SUPPOSED_SITES_WITHOUT_CONFLICTS if is_clean else SUPPOSED_SITES)
        coverage = replace(patterns.coverage, sites=columns + unlisted)
        patterns = replace(patterns, unlisted_sites=unlisted, unlisted_bases=None, coverage=coverage)
    if sample.alphabet != BINARY:
        return patterns
    recoded = np.full(MISSING + 1, MISSING, np.uint8)
    recoded[[_A, _C]] = _A, _G
    half = patterns.unlisted_sites // 2
    return replace(
        patterns,
        cells=recoded[patterns.cells],
        outgroup=None if patterns.outgroup is None else recoded[patterns.outgroup],
        unlisted_bases=(patterns.unlisted_sites - half, 0, half, 0),
    )
