"""Runs the Markov chain on samples, under a `Model` and `RunOptions`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.extras import require
from coalescent._util.files import PathLike, replacing
from coalescent.alignments.alignment import BINARY, MISSING
from coalescent.alignments.patterns import Patterns
from coalescent.engines.dated import allows_no_diversity, calendar_of, check_clock, estimable_clock, tip_ages
from coalescent.engines.mcmc import Draws, FittedGrowth, Locus, LogPrior, Specification, run_chains
from coalescent.engines.mcmc.run import LEAST_ESS
from coalescent.engines.options import STANDARD_ERROR, RunOptions
from coalescent.engines.protocols import Work
from coalescent.errors import InputError
from coalescent.models.demography import Populations
from coalescent.models.model import Model
from coalescent.results.estimates import Calendar
from coalescent.samples.data import Data, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

# Where only the variable sites are known, so many others are supposed for each. The shape of the sites'
# rates makes up for an error in that. Data without conflicts are given enough to rule out repeats.
SUPPOSED_SITES, SUPPOSED_SITES_WITHOUT_CONFLICTS = 20, 1000
# A shorter alignment sets no limit to the tree's length, and is taken for variable sites too.
FEWEST_SITES = 20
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
    specification: Specification

    @cached_property
    def calendar(self) -> Calendar | None:
        return calendar_of(self.samples)

    @property
    def rules_out_zero(self) -> bool:
        """False if the data fit θ = 0, so that the default prior was 1/√θ."""
        return self.draws.theta_prior != Specification().theta_prior(has_variation=False)

    @property
    def sites(self) -> float:
        """Of the locus to which θ refers, with any that were only supposed."""
        return self.loci[0].length / self.loci[0].rate

    @property
    def locus_rates(self) -> Floats:
        """With dates, the draws of that locus's clock rate."""
        return self.draws.trace["clock_rate"] * self.sites

    @cached_property
    def trace(self) -> dict[str, Floats]:
        """The draws for the user: per locus where the length is only supposed, and with a skyline's θ."""
        trace = dict(self.draws.trace)
        if (length := self.samples[0].patterns.length) != self.loci[0].length:
            factor = self.loci[0].length / length if length else self.sites
            per_site = ("clock_rate",) if self.calendar else ("root_age", "tree_length")
            trace |= {name: trace[name] * factor for name in per_site}
        cells = np.moveaxis(self.draws.skyline_thetas, -1, 0)
        return trace | {f"theta_{cell}": thetas for cell, thetas in enumerate(cells, 1)}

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
        return require("arviz_base", "arviz").from_dict({"posterior": self.trace})

    def write_trace(self, path: PathLike) -> None:
        write_trace(path, self.draws.states, self.trace)


def write_trace(path: PathLike, states: Integers, trace: dict[str, Floats]) -> None:
    """Writes one chain after another. Tracer needs the states to rise evenly, so they run on."""
    chains, stride = len(trace["theta"]), states[1] - states[0] if states.size > 1 else 1
    columns = [stride * np.arange(chains * states.size), np.repeat(np.arange(1, chains + 1), states.size)]
    with replacing(path) as temporary:
        np.savetxt(
            temporary,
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
    rate: LogPrior | None = None,
    groups: Mapping[str, Integers] | None = None,
    levels: Sequence[int] = (),
    ess: float = LEAST_ESS,
) -> Run:
    """A group is its number of sequences in each row, and ``levels`` are the numbers of lineages to date.

    With dates, ``rate`` is the prior of the clock rate of the locus to which θ refers.
    """
    assert not isinstance(model.demography, Populations), "choose_method refuses these"
    history = FittedGrowth() if model.fit_growth else model.demography
    loci = chain_loci(data, groups)
    return run_specified(data, loci, Specification(history, theta), options, levels, ess, rate=rate)


def run_specified(
    data: Data | Loci,
    loci: list[Locus],
    specification: Specification,
    options: RunOptions,
    levels: Sequence[int] = (),
    ess: float = LEAST_ESS,
    rate: LogPrior | None = None,
) -> Run:
    budget, samples = options.budget, sequences_of(data)
    if rate is not None:
        shift = math.log(loci[0].rate / loci[0].length)
        specification = replace(
            specification, clock=replace(rate, low=rate.low + shift, high=rate.high + shift)
        )
    elif loci[0].ages is not None:
        specification = replace(specification, clock=estimable_clock(samples, loci, specification, options))
    draw = partial(
        run_chains,
        loci,
        seed=options.seed,
        threads=options.threads,
        draws=budget.draws,
        seconds=budget.seconds,
        ess=ess * max(STANDARD_ERROR / budget.standard_error, 1) ** 2,
        levels=levels,
    )
    draws = draw(specification)
    if specification.theta is None and allows_no_diversity(draws):
        if isinstance(specification.demography, FittedGrowth):
            raise InputError(
                "these dated sequences fit a population of next to no size, so they say nothing of growth"
            )
        specification = replace(specification, theta=specification.theta_prior(has_variation=False))
        draws = draw(specification)
    if rate is None and isinstance(specification.clock, LogPrior):
        check_clock(draws, specification.clock)
    run = Run(draws, samples, loci, specification)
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
    calendar = calendar_of(samples)
    return [
        Locus(
            _as_nucleotides(sample),
            rate,
            tips,
            sample.root in ("zeros", "consensus"),
            tip_ages(sample, calendar),
        )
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
    if patterns.length is None or patterns.length < FEWEST_SITES:
        is_clean = sample.has_complete_columns and sample.fits_infinite_sites()
        unlisted = patterns.unlisted_sites + max(columns, 1) * (
            SUPPOSED_SITES_WITHOUT_CONFLICTS if is_clean else SUPPOSED_SITES
        )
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
