"""Runs the chains until they agree and are long enough, or for a fixed budget."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.progress import progress_bar
from coalescent.engines.mcmc.chains import CHAINS, Chains
from coalescent.engines.mcmc.diagnostics import Diagnosis, diagnose
from coalescent.engines.mcmc.draws import Draws
from coalescent.engines.mcmc.locus import Locus
from coalescent.engines.mcmc.specification import Specification
from coalescent.errors import UnreliableError

LEAST_ESS, MOST_R_HAT = 400, 1.01
WARM_UP, FIRST_ROUND = 300, 500
# More draws than the least are asked for the sake of θ, the history and the ages, and not of these.
INCIDENTAL = ("mutations", "tree_length", "kappa", "alpha")
# A count of mutations that varies by less than this share of itself is too steady to move θ or an age.
STEADY_SHARE = 0.01
# Each chain gives up after visiting this many nodes and mutations, which takes about ten seconds, but not
# before so many sweeps. A sweep's fixed cost counts as some visits too.
MOST_VISITS, PATIENT_SWEEPS, FIXED_VISITS = 3e7, 60_000, 60
# Chains that have nearly settled get this many times as long, rather than lose all their work.
OVERTIME = 3

Progress = Callable[[float], None] | None


class Advancing(Protocol):
    """Chains that the stopping rule can run. ``size`` is the nodes and mutations that one sweep visits."""

    size: int

    def advance(self, sweeps: int, progress: Progress = None, *, is_recorded: bool = True) -> None: ...

    def watched(self, first_sweep: int, most: int) -> dict[str, Floats]: ...


@dataclass(frozen=True)
class Verdict:
    """On the draws from the recorded sweep ``first_sweep`` on, which should be worth ``ess`` independent
    ones.
    """

    first_sweep: int
    diagnoses: dict[str, Diagnosis]
    ess: float

    def needed(self, name: str) -> float:
        return min(self.ess, LEAST_ESS) if name in INCIDENTAL else self.ess

    @property
    def shortfall(self) -> float:
        """About how many times longer the chains must be. R̂² − 1 falls in proportion to their length."""
        return max(
            max(self.needed(name) / max(each.ess, 1), (each.r_hat**2 - 1) / (MOST_R_HAT**2 - 1))
            for name, each in self.diagnoses.items()
        )

    def doubts(self) -> tuple[str, ...]:
        apart = max(self.diagnoses, key=lambda name: self.diagnoses[name].r_hat)
        slowest = min(self.diagnoses, key=lambda name: self.diagnoses[name].ess / self.needed(name))
        r_hat, ess = self.diagnoses[apart].r_hat, self.diagnoses[slowest].ess
        doubts = []
        if r_hat >= MOST_R_HAT:
            doubts.append(
                f"The chains disagree on {apart}: R̂ is {r_hat:.3f}, and should be below {MOST_R_HAT}."
            )
        if ess < (needed := self.needed(slowest)):
            doubts.append(f"The effective sample size of {slowest} is {ess:.0f}, and should be {needed:.0f}.")
        return tuple(doubts)


def run_chains(
    loci: Sequence[Locus],
    specification: Specification,
    *,
    seed: int,
    threads: int,
    draws: int | None = None,
    seconds: float | None = None,
    ess: float = LEAST_ESS,
    levels: Sequence[int] = (),
) -> Draws:
    """Draws from the posterior with four chains, which start apart and tune themselves.

    They stop when every quantity has R̂ below 1.01 and a bulk and tail effective sample size of ``ess``, and
    raise ``UnreliableError`` if that is out of reach. Given ``draws`` (sweeps after warm-up, in all) or
    ``seconds`` they stop there, and the result lists its doubts. ``levels`` are the numbers of lineages whose
    ages are wanted.
    """
    began = time.perf_counter()
    with progress_bar("sampling genealogies") as progress:
        chains = Chains(loci, specification, levels, seed, threads)
        warm_up, sweeps, verdict = settle(chains, ess, draws, seconds, began, progress)
    rows = chains.rows(verdict.first_sweep)
    columns = rows.columns
    first_state = warm_up + math.ceil(verdict.first_sweep / rows.stride) * rows.stride
    return Draws(
        demography=specification.demography,
        theta_prior=chains.theta_prior,
        is_dated=chains.is_dated,
        states=first_state + rows.stride * np.arange(columns["theta"].shape[1]),
        trace=chains.trace(rows),
        scales=columns["size"] * chains.time_unit,
        group_ages=rows.group_ages,
        lineage_ages=rows.lineage_ages,
        skyline_times=np.array(chains.cells.starts if chains.cells else []) * chains.time_unit,
        skyline_thetas=np.moveaxis(rows.cell_sizes * columns["clock"], 0, -1),
        pair_times=columns["pair_time"] * columns["clock"],
        expected_mutations=columns["expected_mutations"],
        genealogies=chains.take_genealogies(verdict.first_sweep),
        diagnoses=verdict.diagnoses,
        doubts=verdict.doubts(),
        sweeps=CHAINS * (warm_up + sweeps),
        seconds=time.perf_counter() - began,
    )


def settle(
    chains: Advancing, ess: float, draws: int | None, seconds: float | None, began: float, progress: Progress
) -> tuple[int, int, Verdict]:
    """Advances the chains as `run_chains` says, and returns each one's sweeps in and after warm-up."""
    if draws is None and seconds is None:
        warm_up, sweeps, verdict = _run_until_reliable(chains, ess, progress)
    else:
        deadline = math.inf if seconds is None else began + seconds
        most = math.inf if draws is None else max(math.ceil(draws / CHAINS), 1)
        allowed = min(WARM_UP, max(most / 2, WARM_UP / 3))
        warm_up = _run_within(chains, allowed, began + (deadline - began) / 3, None, is_recorded=False)
        sweeps = _run_within(chains, most, deadline, progress, is_recorded=True)
        verdict = _judge(chains, 0, ess)
        if verdict.doubts():
            later = _judge_without_start(chains, sweeps, ess)
            verdict = min(verdict, later, key=lambda each: each.shortfall)
    return warm_up, sweeps, verdict


def _judge(chains: Advancing, first_sweep: int, ess: float) -> Verdict:
    # Thinning can only lower the effective size, and keeps the diagnosis cheap beside the sweeps.
    watched = chains.watched(first_sweep, most=math.ceil(2.5 * max(ess, LEAST_ESS)))
    if "mutations" in watched and watched["mutations"].std() < STEADY_SHARE * watched["mutations"].mean():
        del watched["mutations"]
    return Verdict(first_sweep, {name: diagnose(values) for name, values in watched.items()}, ess)


def _judge_without_start(chains: Advancing, sweeps: int, ess: float) -> Verdict:
    """A longer run had a slower start, so its first tenth counts as warm-up too; or its first half, if need
    be.
    """
    verdict = _judge(chains, sweeps // 10, ess)
    if verdict.shortfall < 3:
        return verdict
    return min(verdict, _judge(chains, sweeps // 2, ess), key=lambda each: each.shortfall)


def _run_until_reliable(chains: Advancing, ess: float, progress: Progress) -> tuple[int, int, Verdict]:
    most = max(ess / LEAST_ESS, 1) * max(MOST_VISITS / (chains.size + FIXED_VISITS), PATIENT_SWEEPS)
    chains.advance(WARM_UP, _part(progress, 0, 0.02), is_recorded=False)
    sweeps, goal, share, next_share = 0, FIRST_ROUND, 0.02, 0.1
    while True:
        chains.advance(goal - sweeps, _part(progress, share, next_share))
        sweeps, verdict = goal, _judge_without_start(chains, goal, ess)
        if not verdict.doubts():
            return WARM_UP, sweeps, verdict
        needed = 1.15 * sweeps * verdict.shortfall
        limit = OVERTIME * most if verdict.shortfall < OVERTIME else most
        if sweeps >= limit or (sweeps > most / 8 and needed > 4 * most):
            raise UnreliableError(
                f"the chains did not settle in {sweeps:,} sweeps each. {' '.join(verdict.doubts())} "
                "A fixed budget returns what they reach: give --draws or --seconds (draws=, seconds=)"
            )
        goal = math.ceil(min(max(needed, 1.25 * sweeps), 3 * sweeps, limit))
        share, next_share = (
            next_share,
            next_share + 0.8 * (1 - next_share) * min((goal - sweeps) / (needed - sweeps), 1),
        )


def _part(progress: Progress, start: float, end: float) -> Progress:
    if progress is None:
        return None
    return lambda share: progress(start + share * (end - start))


def _run_within(
    chains: Advancing, most: float, deadline: float, progress: Progress, *, is_recorded: bool
) -> int:
    """Makes sweeps until there are so many or the time is up, and returns their number."""
    began, sweeps, more = time.perf_counter(), 0, 1
    expected = most
    while more > 0:
        chains.advance(
            more, _part(progress, sweeps / expected, (sweeps + more) / expected), is_recorded=is_recorded
        )
        sweeps += more
        expected = min(most, sweeps * (deadline - began) / (time.perf_counter() - began))
        more = int(min(expected - sweeps, 3 * sweeps))
    return sweeps
