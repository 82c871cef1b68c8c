"""The Markov chain's curve of θ, as an engine for the searches that any likelihood gets."""

from dataclasses import replace

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.finite_sites import Run
from coalescent.engines.mcmc.likelihood import theta_curve
from coalescent.engines.protocols import Estimates, Scan, Scanner

SHOWN_POINTS = 41


class Conditional:
    """The likelihood up to a constant, from the conditional densities of θ in the draws."""

    trace = ()

    def __init__(self, run: Run) -> None:
        self.work, self._curve, self._ess = run.work, theta_curve(run.draws), run.draws.ess
        self._logs = np.log(run.draws.trace["theta"])

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        values, errors = self._curve(thetas)
        return Estimates(values, errors, np.full(thetas.size, self._ess), np.zeros(thetas.size))

    def guess(self) -> tuple[float, float]:
        return float(np.exp(np.median(self._logs))), float(self._logs.std())

    def scanner(self, drop: float, share: float) -> Scanner:
        def scan(low: float, high: float) -> Scan:
            thetas = np.exp(np.linspace(low, high, SHOWN_POINTS))
            found = Scan.through(thetas, self.curve(thetas), drop)
            return replace(found, best_error=self._curve.theta_error / self._curve.theta)

        around = Scanner.around(self, *self.guess(), drop)
        return Scanner(around.low, around.high, scan)
