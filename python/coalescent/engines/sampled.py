"""The likelihood by importance sampling."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from coalescent._arrays import Floats
from coalescent.data import Data, num_mutations
from coalescent.engines.base import Settings, watterson
from coalescent.peak import Peak
from coalescent.proposals import build, name_of
from coalescent.sampling.curves import Estimates, estimate_curve, estimate_from_one, find_peak, locate
from coalescent.sampling.runs import Progress, Runner, verdicts
from coalescent.sampling.surfaces import estimate_surface
from coalescent.search import peak_at_zero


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

    @property
    def trace(self) -> tuple[Progress, ...]:
        return self._runner.trace

    def gather(self, theta: float, request: Any) -> tuple[Any, float, float]:
        """What the core gathers from one run on ``request``, the factor for its errors, and the ESS."""
        sampler = self._runner.run(self._runner.fit(theta), np.array([theta]), request=request)
        return sampler.gathered(), verdicts(sampler)[0][0], sampler.ess[0]

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        return (estimate_from_one if near else estimate_curve)(self._runner, thetas)

    def surface(self, thetas: Floats, growths: Floats) -> Estimates:
        return estimate_surface(self._runner, thetas, growths)

    def peak(self, drop: float, share: float) -> tuple[Peak, Floats, Estimates]:
        guess = watterson(self._data, self._runner.growth)[0]
        return find_peak(self._runner, guess, drop, share) if guess else peak_at_zero(self, drop)

    def rough_estimate(self) -> float:
        """The maximum to about 1%, from pilot runs alone."""
        guess = watterson(self._data, self._runner.growth)[0]
        return math.exp(locate(self._runner, guess)[1].argmax()) if guess else 0.0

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
