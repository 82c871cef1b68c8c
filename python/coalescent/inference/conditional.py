"""The Markov chain's curve of θ, as an engine for the searches that any likelihood gets."""

import math
from dataclasses import replace

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.finite_sites import Run
from coalescent.engines.mcmc.likelihood import theta_curve
from coalescent.engines.protocols import Estimates, Scan, Scanner
from coalescent.inference.tails import Rerun, follow_tail

SHOWN_POINTS = 41
# The draws tell the curve until it has fallen by about this much.
KNOWN_DROP = 5


class Conditional:
    """The likelihood up to a constant, from the conditional densities of θ in the draws.

    Far beyond the draws those give too little. With ``rerun``, further runs supply that part of a `curve`.
    """

    trace = ()

    def __init__(self, run: Run, rerun: Rerun | None = None) -> None:
        self.work, self._curve, self._ess = run.work, theta_curve(run.draws), run.draws.ess
        self._run, self._rerun = run, rerun

    def curve(self, thetas: Floats, near: bool = False) -> Estimates:
        values, errors = self._curve(thetas)
        if self._rerun and not near:
            for side, end in zip((-1, 1), self._curve.interval(KNOWN_DROP), strict=True):
                if (is_far := side * thetas > side * end).any():
                    (below, at, above), (_, error, _) = self._curve(end * np.exp([-0.01, 0, 0.01]))
                    slope = (above - below) / 0.02
                    rises, more = follow_tail(self._rerun, math.log(end), slope, np.log(thetas[is_far]))
                    values[is_far], errors[is_far] = at + rises, np.hypot(error, more)
        return Estimates(values, errors, np.full(thetas.size, self._ess), np.zeros(thetas.size))

    def guess(self) -> tuple[float, float]:
        logs = np.log(self._run.draws.trace["theta"])
        # A narrow prior narrows the draws, but the likelihood is as wide as its few events leave it.
        mergers = sum(locus.tips - 1 for locus in self._run.loci)
        least = math.sqrt(1 / mergers + 1 / (self._run.mean_mutations + 1))
        return float(np.exp(np.median(logs))), max(float(logs.std()), least)

    def scanner(self, drop: float, share: float) -> Scanner:
        def scan(low: float, high: float) -> Scan:
            thetas = np.exp(np.linspace(low, high, SHOWN_POINTS))
            found = Scan.through(thetas, self.curve(thetas, near=True), drop)
            return replace(found, best_error=self._curve.theta_error / self._curve.theta)

        around = Scanner.around(self, *self.guess(), drop)
        return Scanner(around.low, around.high, scan)
