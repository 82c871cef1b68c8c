"""The likelihood without Monte Carlo error: Ewens' formula, the lumped programme, or the recursion."""

import math
import time
from functools import partial

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.memory import allowance
from coalescent._util.progress import progress_bar
from coalescent.engines.exact import chebyshev
from coalescent.engines.exact.ewens import ewens
from coalescent.engines.guess import watterson
from coalescent.engines.options import RunOptions
from coalescent.engines.processes.exact import RecursiveSum
from coalescent.engines.processes.law import Law, has_process
from coalescent.engines.protocols import Estimates, Scan, Scanner, Work
from coalescent.models.model import Model
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data, num_mutations

SHOWN_POINTS = 50


class Exact:
    trace = ()

    def __init__(self, data: Data, options: RunOptions, model: Model | None = None) -> None:
        start = time.perf_counter()
        self._data, self._options, self._seconds = data, options, 0.0
        self._function: chebyshev.Function
        self._recursion = RecursiveSum(Law(data, model), options) if model and has_process(model) else None
        if self._recursion:
            self._function, self.bytes = self._recursion, self._recursion.bytes
        elif isinstance(data, AlleleCounts) or num_mutations(data) == 0:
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
        if self._recursion:
            return self._recursion.predicted_seconds(evaluations)
        return 5e-8 * self._listed + evaluations * (8e-8 * self._skeletons + 1.5e-9 * self._cells)

    def _sum(self, lumped: _core.Lumped, thetas: Floats) -> Floats:
        otherwise = "sample instead, with --method mean-field"
        limit = allowance(self.bytes, self._options.max_memory_gb, "the exact likelihood", otherwise)
        with progress_bar("summing exactly") as progress:
            return np.array(lumped.log_likelihoods(thetas.tolist(), limit, self._options.threads, progress))

    def _evaluate(self, thetas: Floats) -> Floats:
        start = time.perf_counter()
        values = self._function(thetas)
        self._seconds += time.perf_counter() - start
        return values

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        return Estimates.exact(chebyshev.curve(self._evaluate, thetas))

    def guess(self) -> tuple[float, float]:
        return watterson(self._data)

    def scanner(self, drop: float, share: float) -> Scanner:
        def scan(low: float, high: float) -> Scan:
            interpolant = chebyshev.Interpolant(self._evaluate, low, high)
            best, ends = interpolant.summit(drop)
            if all(map(math.isfinite, ends)):
                # The maximum is off by the error of the slope over the curvature, which can be slight.
                tolerance = chebyshev.TOLERANCE * min(1.0, 2 / (high - low)) ** 2
                interpolant.refine(chebyshev.MAX_NODES, tolerance)
                best, ends = interpolant.summit(drop)
            logs, values = interpolant.polynomial.linspace(SHOWN_POINTS)
            top = float(interpolant.polynomial(best))
            return Scan(np.exp(logs), Estimates.exact(values.astype(float)), best, top, ends)

        guess, spread = self.guess()
        reach = spread * (1.5 * math.sqrt(2 * drop) + 0.7)
        return Scanner(math.log(guess) - reach, math.log(guess) + reach, scan)

    @property
    def work(self) -> Work:
        return Work("exact", seconds=self._seconds, setup_seconds=self._setup_seconds)
