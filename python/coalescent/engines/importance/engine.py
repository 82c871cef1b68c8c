"""The likelihood, and weighted genealogies, by importance sampling."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.guess import watterson
from coalescent.engines.importance.curves import (
    Anchor,
    estimate_curve,
    estimate_from_one,
    estimate_patch,
    locate,
)
from coalescent.engines.importance.proposals import build
from coalescent.engines.importance.requests import LogWeightsRequest, Request
from coalescent.engines.importance.runs import Runner, estimates_of, verdicts
from coalescent.engines.importance.surfaces import estimate_surface
from coalescent.engines.methods import name_of
from coalescent.engines.options import Progress, RunOptions
from coalescent.engines.protocols import Estimates, Scan, Scanner, Work
from coalescent.models.model import Model
from coalescent.samples.data import Data, num_mutations

PEAK_POINTS = 25


class Gathered(NamedTuple):
    """What the core gathered in one run, the factor by which to widen its errors, and the run's ESS."""

    values: Any
    widening: float
    ess: float


class Sampled:
    def __init__(self, data: Data, model: Model, options: RunOptions) -> None:
        self._data = data
        self._model = model
        self.options = options
        adapts = options.method == "mean-field"
        events = data.n + num_mutations(data)
        if not adapts:
            # A step rule looks at every haplotype at every event.
            events *= 1 + num_mutations(data) // 20
        self._runner = Runner(partial(build, data, options.method), adapts, events, model, options)
        # Left by a guess for the next curve.
        self._anchor: Anchor | None = None

    @property
    def trace(self) -> tuple[Progress, ...]:
        return self._runner.trace

    @property
    def work(self) -> Work:
        runner = self._runner
        doubts = tuple(f"The estimate is unreliable: {reason}." for reason in runner.doubts[:1])
        return Work(name_of(self.options.method), runner.draws, runner.seconds, runner.setup_seconds, doubts)

    def gather(self, theta: float, request: Request) -> Gathered:
        sampler = self._runner.run(self._runner.fit(theta), np.array([theta]), request=request)
        widening, _ = verdicts(sampler)[0]
        return Gathered(sampler.gathered(), widening, sampler.ess[0])

    def weigh(self, theta: float) -> tuple[Estimates, Floats]:
        """The estimate at one θ, and the log weights whose mean on the natural scale it is."""
        sampler = self._runner.run(self._runner.fit(theta), np.array([theta]), request=LogWeightsRequest())
        return estimates_of(sampler, np.array([theta])), sampler.gathered()

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        if near:
            return estimate_from_one(self._runner, thetas)
        anchor = self._anchor
        self._anchor = None
        return estimate_curve(self._runner, thetas, anchor)

    def patch(self, thetas: Floats, growths: Floats) -> list[Estimates]:
        """A curve for each growth rate, from one set of draws. All must lie near the model's, the first."""
        return estimate_patch(self._runner, thetas, growths)

    def surface(self, thetas: Floats, growths: Floats) -> Estimates:
        return estimate_surface(self._runner, thetas, growths)

    def guess(self) -> tuple[float, float]:
        """The maximum is good to about 1%, from pilot runs alone."""
        theta, spread = watterson(self._data, self._model.growth)
        if not theta:
            return theta, spread
        self._anchor, curve = locate(self._runner, theta)
        best = curve.argmax()
        low, high = curve.crossings(0.5)
        return math.exp(best), min(max(best - low, high - best), 2 * spread)

    def scanner(self, drop: float, share: float) -> Scanner:
        anchor, rough = locate(self._runner, watterson(self._data, self._model.growth)[0])

        def scan(low: float, high: float) -> Scan:
            thetas = np.exp(np.linspace(low, high, PEAK_POINTS))
            estimates = estimate_curve(self._runner, thetas, anchor, share, math.exp(rough.argmax()))
            return Scan.through(thetas, estimates, drop)

        low, high = rough.crossings(1.25 * drop + 0.75)
        return Scanner(max(low, anchor.log_thetas[0]), min(high, anchor.log_thetas[-1]), scan)
