"""The Markov chain's curve of θ, as an engine for the searches that any likelihood gets."""

import math
from dataclasses import replace

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.dated import STRAY_SHARE, WIDEST_THETA
from coalescent.engines.finite_sites import Run
from coalescent.engines.mcmc.likelihood import crossings, peak, theta_curve
from coalescent.engines.protocols import Estimates, Scan, Scanner
from coalescent.inference.tails import Rerun, follow_tail

SHOWN_POINTS = 41
# The draws tell the curve until it has fallen by about this much.
KNOWN_DROP = 5
# A maximum that is no higher than this above the curve's end is taken for noise.
LEVEL_WITHIN = 0.2


class Conditional:
    """The likelihood up to a constant, from the conditional densities of θ in the draws.

    Far beyond the draws those give too little. With ``rerun``, further runs supply that part of a `curve`.
    """

    trace = ()

    def __init__(self, run: Run, rerun: Rerun | None = None) -> None:
        self.work, self._curve, self._ess = run.work, theta_curve(run.draws), run.draws.ess
        self._run, self._rerun = run, rerun
        self.levels_off = run.calendar is not None and not run.rules_out_zero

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

    def open_scan(self, drop: float) -> Scan:
        """For dated data whose likelihood levels off towards θ = 0, where the interval may then begin."""
        drawn = np.log(self._run.draws.trace["theta"])
        logs = np.linspace(np.quantile(drawn, STRAY_SHARE / 4), drawn.max(), 10 * SHOWN_POINTS)
        estimates = self.curve(np.exp(logs))
        # Few draws lie far below the rest, where the curve is level, so its values there are pooled.
        is_low = logs <= max(drawn.max() - math.log(WIDEST_THETA), logs[0])
        level = np.median(estimates.log_likelihood[is_low])
        values = np.where(is_low, level, estimates.log_likelihood)
        low, high = crossings(logs, values, values.max() - drop)
        best = -math.inf if level > values.max() - LEVEL_WITHIN else peak(logs, values)
        ends = -math.inf if low == logs[0] else low, high
        return Scan(np.exp(logs), estimates, best, float(values.max()), ends)

    def scanner(self, drop: float, share: float) -> Scanner:
        def scan(low: float, high: float) -> Scan:
            thetas = np.exp(np.linspace(low, high, SHOWN_POINTS))
            found = Scan.through(thetas, self.curve(thetas, near=True), drop)
            return replace(found, best_error=self._curve.theta_error / self._curve.theta)

        around = Scanner.around(self, *self.guess(), drop)
        return Scanner(around.low, around.high, scan)
