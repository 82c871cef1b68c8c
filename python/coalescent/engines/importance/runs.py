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
from coalescent.engines.protocols import Estimates
from coalescent.errors import UnreliableError
from coalescent.models.model import Model

UNLIMITED = 2**63

# The default gives up after this many events, which take about 15 s of one core, or after this many draws
# if that is more. Neither depends on the clock, so a seed gives the same outcome on any machine.
MAX_EVENTS = 10**9
MAX_DRAWS = 400_000
# What a draw costs beyond its events, in events.
DRAW_OVERHEAD = 30
# Before it gives up, it tries once more with so many times the set-up.
SECOND_EFFORT = 4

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


def errors_of(sampler: _core.Sampler, which: slice = slice(None)) -> Floats:
    """The standard errors, widened where the weights have a heavy tail."""
    return np.multiply(sampler.standard_error[which], [factor for factor, _ in verdicts(sampler, which)])


def estimates_of(sampler: _core.Sampler, thetas: Floats, first: int = 0) -> Estimates:
    """The estimates at these increasing θ, which are the sampler's points from the ``first`` on."""
    points = slice(first, first + thetas.size)
    steps = np.array(sampler.step_errors[first : points.stop - 1]) / np.maximum(np.diff(np.log(thetas)), 1e-9)
    # The last θ has no step of its own, and takes the one that leads to it.
    slope_errors = np.append(steps, steps[-1] if steps.size else 0.0)
    return Estimates(
        np.array(sampler.log_likelihood[points]),
        errors_of(sampler, points),
        np.array(sampler.ess[points]),
        slope_errors,
    )


def _standing(sampler: _core.Sampler) -> tuple[float, float, str | None]:
    """Over the θ that are watched: the largest error once widened, the largest widening, and any doubt."""
    watched = slice(None) if sampler.watched is None else slice(sampler.watched, sampler.watched + 1)
    widenings, reasons = zip(*verdicts(sampler, watched), strict=True)
    error = float(np.max(np.multiply(sampler.standard_error[watched], widenings)))
    doubts = [reason for reason in reasons if reason is not None]
    return error, max(widenings), doubts[0] if doubts else None


class Runner:
    """Fits proposals and draws from them, and keeps account of the seeds, draws and time that it has used.

    ``adapts`` says whether a proposal is fitted to its θ, so that fitting it again or elsewhere can help.
    """

    def __init__(self, build: Builder, adapts: bool, events: int, model: Model, options: RunOptions) -> None:
        self._build = build
        self.adapts = adapts
        self._model = model
        self._budget = options.budget
        self._seed = options.seed
        self._threads = options.threads
        self._callback = options.callback
        self._most_draws = max(MAX_DRAWS, MAX_EVENTS // (events + DRAW_OVERHEAD))
        self._seeds_used = 0
        self.draws = 0
        self.seconds = 0.0
        self.setup_seconds = 0.0
        self.doubts: list[str] = []
        # The draws and seconds at which the present budget began.
        self._earlier_draws = 0
        self._earlier_seconds = 0.0
        # Of the latest run.
        self.trace: tuple[Progress, ...] = ()

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.setup_seconds += time.perf_counter() - start

    def renew(self) -> None:
        """A search that must look again would otherwise have one draw to do it with."""
        drawn = self.draws - self._earlier_draws
        spent = self.seconds - self._earlier_seconds
        if drawn >= (self._budget.draws or math.inf) or spent >= (self._budget.seconds or math.inf):
            self._earlier_draws = self.draws
            self._earlier_seconds = self.seconds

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
            for effort in (1, SECOND_EFFORT) if self.adapts else (1,):
                if effort > 1:
                    proposal = self.fit(proposal.theta, effort, proposal.growth)
                sampler = self._sampler(proposal, thetas, growths, watched, request)
                draw = partial(self._draw, sampler, progress)
                if self._budget.is_fixed:
                    reason = self._spend(sampler, draw, share)
                else:
                    reason = self._persist(sampler, draw)
                if reason is None or self._budget.is_fixed:
                    self.draws += sampler.draws
                    self.seconds += sampler.seconds
                    if reason is not None:
                        self.doubts.append(reason)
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
        if self._callback is None:
            sampler.run(draws, seconds, error, self._threads, progress)
            return
        while True:
            told = sampler.draws
            pause = sampler.seconds + CALLBACK_SECONDS
            sampler.run(draws, min(seconds, pause), error, self._threads, None)
            for point in trace(sampler):
                if point.draws > told:
                    self._callback(point)
            if sampler.seconds < pause or sampler.seconds >= seconds:
                return

    def _spend(self, sampler: _core.Sampler, draw: Draw, share: float | None) -> str | None:
        """Draws for that share of what is left of a fixed budget. Returns any reason for doubt."""
        draws = math.inf if self._budget.draws is None else self._budget.draws
        seconds = math.inf if self._budget.seconds is None else self._budget.seconds
        if share is not None:
            spent = self.seconds - self._earlier_seconds
            if self._budget.counts_setup:
                spent += self.setup_seconds
            draws = share * (draws - (self.draws - self._earlier_draws))
            seconds = share * (seconds - spent)
        draw(max(1, round(min(draws, UNLIMITED))), max(1e-9, seconds), None)
        return _standing(sampler)[2]

    def _persist(self, sampler: _core.Sampler, draw: Draw) -> str | None:
        """Draws until the error is small and can be believed. Returns the reason if it must give up."""
        wanted = self._budget.standard_error
        stricter = STANDARD_ERROR / min(max(wanted, 1e-12), STANDARD_ERROR)
        most = min(UNLIMITED, int(self._most_draws * stricter**2))
        # A first stretch shows whether the rest is hopeless.
        limit = most // 16
        goal = wanted
        while True:
            draw(limit, math.inf, goal)
            error, widening, reason = _standing(sampler)
            if error <= wanted and reason is None:
                return None
            # An ESS near 1 caps the error near 1, so a loose goal would never look out of reach.
            if sampler.draws >= most or error * math.sqrt(sampler.draws / most) > 3 * min(wanted, 0.04):
                return reason or f"the standard error is still {error:.2g} after {sampler.draws:,} draws"
            limit = most
            goal = 0.99 * wanted / widening
            if error <= wanted:
                draw(min(2 * sampler.draws, most), math.inf, None)
