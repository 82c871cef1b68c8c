"""The likelihood without Monte Carlo error: Ewens' formula, or the lumped programme."""

import time
from functools import partial
from typing import Any

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.memory import allowance
from coalescent._util.progress import progress_bar
from coalescent.engines.base import Settings, watterson
from coalescent.engines.exact import chebyshev
from coalescent.engines.importance.curves import PEAK_POINTS, Estimates
from coalescent.engines.peak import Peak
from coalescent.engines.search import peak_at_zero
from coalescent.samples.alleles import AlleleCounts, ewens
from coalescent.samples.data import Data, num_mutations


class Exact:
    trace = ()

    def __init__(self, data: Data, settings: Settings) -> None:
        start = time.perf_counter()
        self._data, self._settings, self._seconds = data, settings, 0.0
        self._function: chebyshev.Function
        if isinstance(data, AlleleCounts) or num_mutations(data) == 0:
            # Without variation the two models are one.
            self._function = partial(
                ewens, data if isinstance(data, AlleleCounts) else AlleleCounts([data.n])
            )
            self._skeletons = self._cells = self._listed = self.bytes = 0.0
        else:
            lumped = _core.Lumped(data.gene_tree)
            self._function = partial(self._sum, lumped)
            self._skeletons, self._cells, self._listed, self.bytes = lumped.cost()
        self._setup_seconds = time.perf_counter() - start

    def predicted_seconds(self, evaluations: int) -> float:
        """About the time of one core."""
        return 5e-8 * self._listed + evaluations * (8e-8 * self._skeletons + 1.5e-9 * self._cells)

    def _sum(self, lumped: _core.Lumped, thetas: Floats) -> Floats:
        otherwise = "sample instead, with --method mean-field"
        limit = allowance(self.bytes, self._settings.max_memory, "the exact likelihood", otherwise)
        with progress_bar("summing exactly") as progress:
            return np.array(lumped.log_likelihoods(thetas.tolist(), limit, self._settings.threads, progress))

    def _evaluate(self, thetas: Floats) -> Floats:
        start = time.perf_counter()
        values = self._function(thetas)
        self._seconds += time.perf_counter() - start
        return values

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        return Estimates.exact(chebyshev.curve(self._evaluate, thetas))

    def guess(self) -> tuple[float, float]:
        return watterson(self._data)

    def peak(self, drop: float, share: float) -> tuple[Peak, Floats, Estimates]:
        guess, spread = self.guess()
        if guess == 0:
            return peak_at_zero(self, drop)
        peak, polynomial = chebyshev.peak(self._evaluate, guess, spread, drop)
        logs, values = polynomial.linspace(2 * PEAK_POINTS)
        return peak, np.exp(logs), Estimates.exact(values.astype(float))

    def work(self) -> dict[str, Any]:
        times = {"seconds": self._seconds, "setup_seconds": self._setup_seconds}
        return {"method": "exact", "draws": 0, "growth": 0.0, "random_seed": None, "notes": (), **times}
