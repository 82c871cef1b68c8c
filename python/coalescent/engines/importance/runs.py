"""Runs of the core's sampler, each from one fitted proposal."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.progress import progress_bar
from coalescent.engines.importance.reliability import judge
from coalescent.engines.importance.requests import Request
from coalescent.engines.options import STANDARD_ERROR, Progress, RunOptions
from coalescent.errors import UnreliableError
from coalescent.models.model import Model

UNLIMITED = 2**63

# The default gives up after this many events, which take about 15 s of one core, or after this many draws
# if that is more. Neither depends on the clock, so a seed gives the same outcome on any machine.
MAX_EVENTS = 10**9
MAX_DRAWS = 400_000
# What a draw costs beyond its events, in events.
DRAW_OVERHEAD = 30

CALLBACK_SECONDS = 0.2

# Runs to (draws, seconds, standard error).
Draw = Callable[[int, float, float | None], None]
# Makes a proposal from (θ, growth, effort, seed, threads).
Builder = Callable[[float, float, int, int, int], _core.Proposal]


def trace(sampler: _core.Sampler) -> tuple[Progress, ...]:
    return tuple(Progress(*row) for row in sampler.trace)


def verdicts(sampler: _core.Sampler, which: slice = slice(None)) -> list[tuple[float, str | None]]:
    """For each θ, what `judge` says."""
    pairs = zip(sampler.ess[which], sampler.tails[which], strict=True)
    return [judge(ess, sampler.draws, tail) for ess, tail in pairs]


def errors_of(sampler: _core.Sampler) -> Floats:
    """The standard errors, widened where the weights have a heavy tail."""
    return np.multiply(sampler.standard_error, [factor for factor, _ in verdicts(sampler)])


def _standing(sampler: _core.Sampler) -> tuple[float, float, str | None]:
    """Over the θ that are watched: the largest error once widened, the largest widening, and any doubt."""
    watched = slice(None) if sampler.watched is None else slice(sampler.watched, sampler.watched + 1)
    widenings, reasons = zip(*verdicts(sampler, watched), strict=True)
    error = float(np.max(np.multiply(sampler.standard_error[watched], widenings)))
    return error, max(widenings), next(filter(None, reasons), None)


class Runner:
    """Fits proposals and draws from them, and keeps account of the seeds, draws and time that it has used.

    ``adapts`` says whether a proposal is fitted to its θ, so that fitting it again or elsewhere can help.
    """

    def __init__(self, build: Builder, adapts: bool, events: int, model: Model, options: RunOptions) -> None:
        self._build, self.adapts, self._model = build, adapts, model
        self._budget, self._seed, self._threads = options.budget, options.seed, options.threads
        self._callback = options.callback
        self._most_draws = max(MAX_DRAWS, MAX_EVENTS // (events + DRAW_OVERHEAD))
        self._seeds_used = 0
        self.draws = 0
        self.seconds = 0.0
        self.setup_seconds = 0.0
        self.doubts: list[str] = []
        # The draws and seconds at which the present budget began.
        self._begun = (0, 0.0)
        # Of the latest run.
        self.trace: tuple[Progress, ...] = ()

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.setup_seconds += time.perf_counter() - start

    def renew(self) -> None:
        """A search that must look again would otherwise have one draw to do it with."""
        drawn, spent = self.draws - self._begun[0], self.seconds - self._begun[1]
        if drawn >= (self._budget.draws or math.inf) or spent >= (self._budget.seconds or math.inf):
            self._begun = (self.draws, self.seconds)

    def _next_seed(self) -> int:
        # An odd step of about 2^64 / φ keeps the runs of neighbouring seeds apart.
        self._seeds_used += 1
        return (self._seed + self._seeds_used * 0x9E3779B97F4A7C15) % 2**64

    def fit(self, theta: float, effort: int = 1, growth: float | None = None) -> _core.Proposal:
        """The proposal at this θ, and at the model's growth rate unless another is given."""
        rate = self._model.growth if growth is None else growth
        with self._setting_up():
            return self._build(theta, rate, effort, self._next_seed(), self._threads)

    def _sampler(
        self,
        proposal: _core.Proposal,
        thetas: Floats,
        growths: Floats | None,
        watched: int | None = None,
        request: Request | None = None,
    ) -> _core.Sampler:
        rates = [proposal.growth] * thetas.size if growths is None else growths.tolist()
        points = list(zip(thetas.tolist(), rates, strict=True))
        with self._setting_up():
            return _core.Sampler(proposal, points, self._next_seed(), watched, request, self._threads)

    def probe(self, proposal: _core.Proposal, thetas: Floats, growths: Floats | None = None) -> _core.Sampler:
        """A short run to plan by. It counts as set-up, and its draws enter no result."""
        sampler = self._sampler(proposal, thetas, growths)
        for draws in (1024, 4096, 16384):
            sampler.run(draws, math.inf, None, self._threads, None)
            if max(sampler.ess) >= 200:
                break
        self.setup_seconds += sampler.seconds
        return sampler

    def run(
        self,
        proposal: _core.Proposal,
        thetas: Floats,
        share: float | None = 1.0,
        focus: float | None = None,
        request: Request | None = None,
        growths: Floats | None = None,
    ) -> _core.Sampler:
        """Draws for a result. Under a fixed budget, spends that share of what is left, or if None all anew.

        With a ``focus``, only the θ nearest to it is held to the standard error and has its tail judged.
        """
        watched = None if focus is None else int(np.argmin(np.abs(thetas - focus)))
        with progress_bar(f"sampling at θ = {proposal.theta:.4g}") as progress:
            for effort in (1, 4) if self.adapts else (1,):
                proposal = proposal if effort == 1 else self.fit(proposal.theta, effort, proposal.growth)
                sampler = self._sampler(proposal, thetas, growths, watched, request)
                draw = partial(self._draw, sampler, progress)
                reason = (
                    self._spend(sampler, draw, share)
                    if self._budget.is_fixed
                    else self._persist(sampler, draw)
                )
                if reason is None or self._budget.is_fixed:
                    self.draws, self.seconds = self.draws + sampler.draws, self.seconds + sampler.seconds
                    self.doubts.extend(filter(None, [reason]))
                    self.trace = trace(sampler)
                    return sampler
                self.setup_seconds += sampler.seconds
        raise UnreliableError(
            f"no reliable estimate at θ = {proposal.theta:.4g}: {reason}. For a rough one that is marked as "
            "such, set the draws or seconds (draws=, seconds=; --draws, --seconds)"
        )

    def _draw(
        self,
        sampler: _core.Sampler,
        progress: Callable[[float], None] | None,
        draws: int,
        seconds: float,
        error: float | None,
    ) -> None:
        """Runs to a stop, pausing for the callback if there is one. A pause changes no draw."""
        while True:
            told, pause = (
                sampler.draws,
                math.inf if self._callback is None else sampler.seconds + CALLBACK_SECONDS,
            )
            sampler.run(
                draws, min(seconds, pause), error, self._threads, progress if self._callback is None else None
            )
            if self._callback:
                for point in trace(sampler):
                    if point.draws > told:
                        self._callback(point)
            if sampler.seconds < pause or sampler.seconds >= seconds:
                return

    def _spend(self, sampler: _core.Sampler, draw: Draw, share: float | None) -> str | None:
        draws, seconds = self._budget.draws, self._budget.seconds
        drawn = self.draws - self._begun[0]
        spent = self.seconds - self._begun[1]
        if self._budget.counts_setup:
            spent += self.setup_seconds
        if share is None:
            share, drawn, spent = 1.0, 0, 0.0
        draws = UNLIMITED if draws is None else max(1, round(share * (draws - drawn)))
        draw(draws, math.inf if seconds is None else max(1e-9, share * (seconds - spent)), None)
        return _standing(sampler)[2]

    def _persist(self, sampler: _core.Sampler, draw: Draw) -> str | None:
        """Draws until the error is small and can be believed. Returns the reason if it must give up."""
        wanted = self._budget.standard_error
        stricter = STANDARD_ERROR / min(max(wanted, 1e-12), STANDARD_ERROR)
        most = min(UNLIMITED, int(self._most_draws * stricter**2))
        # A first stretch shows whether the rest is hopeless.
        limit, goal = most // 16, wanted
        while True:
            draw(limit, math.inf, goal)
            error, widening, reason = _standing(sampler)
            if error <= wanted and reason is None:
                return None
            # An ESS near 1 caps the error near 1, so a loose goal would never look out of reach.
            if sampler.draws >= most or error * math.sqrt(sampler.draws / most) > 3 * min(wanted, 0.04):
                return reason or f"the standard error is still {error:.2g} after {sampler.draws:,} draws"
            limit, goal = most, 0.99 * wanted / widening
            if error <= wanted:
                draw(min(2 * sampler.draws, most), math.inf, None)
