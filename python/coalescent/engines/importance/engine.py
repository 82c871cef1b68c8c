"""The likelihood by importance sampling."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.base import Settings, watterson
from coalescent.engines.importance.curves import (
    Anchor,
    Estimates,
    estimate_curve,
    estimate_from_one,
    find_peak,
    locate,
)
from coalescent.engines.importance.proposals import build, name_of
from coalescent.engines.importance.runs import Progress, Runner, verdicts
from coalescent.engines.importance.surfaces import estimate_surface
from coalescent.engines.peak import Peak
from coalescent.engines.search import peak_at_zero
from coalescent.samples.data import Data, num_mutations


class Sampled:
    def __init__(
        self, data: Data, settings: Settings, callback: Callable[[Progress], object] | None = None
    ) -> None:
        method = "mean-field" if settings.method == "auto" else settings.method
        self._data, self._seed, self._name = data, settings.seed, name_of(method)
        adapts, mutations = method == "mean-field", num_mutations(data)
        # A step rule looks at every haplotype at every event.
        events = (data.n + mutations) * (1 if adapts else 1 + mutations // 20)
        self._runner = Runner(
            partial(build, data, method), adapts, events, settings.budget, settings.seed, settings.threads
        )
        self._runner.callback, self._runner.growth = callback, settings.growth
        # Left by a guess for the next curve.
        self._anchor: Anchor | None = None

    @property
    def trace(self) -> tuple[Progress, ...]:
        return self._runner.trace

    def gather(self, theta: float, request: Any) -> tuple[Any, float, float]:
        """What the core gathers from one run on ``request``, the factor for its errors, and the ESS."""
        sampler = self._runner.run(self._runner.fit(theta), np.array([theta]), request=request)
        return sampler.gathered(), verdicts(sampler)[0][0], sampler.ess[0]

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        if near:
            return estimate_from_one(self._runner, thetas)
        anchor, self._anchor = self._anchor, None
        return estimate_curve(self._runner, thetas, anchor)

    def surface(self, thetas: Floats, growths: Floats) -> Estimates:
        return estimate_surface(self._runner, thetas, growths)

    def peak(self, drop: float, share: float) -> tuple[Peak, Floats, Estimates]:
        guess = watterson(self._data, self._runner.growth)[0]
        return find_peak(self._runner, guess, drop, share) if guess else peak_at_zero(self, drop)

    def guess(self) -> tuple[float, float]:
        """The maximum is good to about 1%, from pilot runs alone."""
        theta, spread = watterson(self._data, self._runner.growth)
        if not theta:
            return theta, spread
        self._anchor, curve = locate(self._runner, theta)
        best, (low, high) = curve.argmax(), curve.crossings(0.5)
        return math.exp(best), min(max(best - low, high - best), 2 * spread)

    def work(self) -> dict[str, Any]:
        runner = self._runner
        return {
            "method": self._name,
            "draws": runner.draws,
            "growth": runner.growth,
            "seconds": runner.seconds,
            "setup_seconds": runner.setup_seconds,
            "random_seed": self._seed,
            "notes": tuple(f"The estimate is unreliable: {reason}." for reason in runner.doubts[:1]),
        }
