"""The likelihood over many θ from few sets of draws, and its maximum."""

import math
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.spline import Spline
from coalescent.engines.importance.runs import Runner, estimates_of
from coalescent.engines.protocols import Estimates

# A set of draws serves the θ at which reweighting keeps this share of its own ESS.
KEPT_ESS = 0.4
# With growth, weights reweighted further than this in ln θ have a heavy tail that a short run does not see.
GROWING_REACH = 0.6
# The estimate from one set of draws is smooth in ln θ, so more points than this are interpolated.
MAX_NODES = 32
NODES_PER_LOG = 6

# The steps in ln θ at which a probe looks around: fine near its own θ, and far enough for any interval.
_STEPS = np.geomspace(0.01, 12, 20)
OFFSETS = np.concatenate([-_STEPS[::-1], [0.0], _STEPS])


@dataclass(frozen=True)
class Anchor:
    """A fitted proposal, and what a short run says of the θ around it."""

    proposal: _core.Proposal
    log_thetas: Floats
    log_likelihood: Floats
    kept_ess: Floats

    @staticmethod
    def at(runner: Runner, theta: float) -> "Anchor":
        proposal = runner.fit(theta)
        probe = runner.probe(proposal, theta * np.exp(OFFSETS))
        ess = np.maximum(probe.ess, 1.0)
        return Anchor(
            proposal, math.log(theta) + OFFSETS, np.array(probe.log_likelihood), ess / ess[_STEPS.size]
        )

    def reach(self) -> tuple[float, float]:
        """The range of ln θ that its draws serve."""

        def edge(outward: slice) -> float:
            kept = np.minimum.accumulate(self.kept_ess[outward])
            return float(np.interp(-KEPT_ESS, -kept, self.log_thetas[outward]))

        low, high = edge(slice(_STEPS.size, None, -1)), edge(slice(_STEPS.size, None))
        if self.proposal.growth == 0:
            return low, high
        own = math.log(self.proposal.theta)
        return max(low, own - GROWING_REACH), min(high, own + GROWING_REACH)


class Stretch(NamedTuple):
    """A run of θ that are still to do, by their indices, and the ln θ near which to anchor it."""

    start: int
    stop: int
    aim: float

    def anchors_needed(self, logs: Floats, width: float) -> int:
        """About how many it will take, if each reaches that ``width`` in ln θ."""
        span = logs[self.stop - 1] - logs[self.start]
        return min(self.stop - self.start, 1 + int(span / (0.8 * width)))


def _draw(
    runner: Runner, proposal: _core.Proposal, thetas: Floats, share: float | None, focus: float | None
) -> Floats:
    """The rows of `Estimates` for increasing θ, all from one run."""
    most = max(MAX_NODES, int(NODES_PER_LOG * math.log(thetas[-1] / thetas[0])))
    nodes = thetas if thetas.size <= most else np.geomspace(thetas[0], thetas[-1], most)
    rows = np.array(astuple(estimates_of(runner.run(proposal, nodes, share, focus), nodes)))
    if nodes is thetas:
        return rows
    logs, wanted = np.log(nodes), np.log(thetas)
    return np.array([Spline(logs, rows[0])(wanted), *(np.interp(wanted, logs, row) for row in rows[1:])])


def _middle(thetas: Floats) -> float:
    return float(thetas[0] * math.sqrt(thetas[-1] / thetas[0]))


def estimate_from_one(runner: Runner, thetas: Floats) -> Estimates:
    """One set of draws for θ that lie close together, held to the standard error at their middle."""
    return Estimates(*_draw(runner, runner.fit(_middle(thetas)), thetas, None, _middle(thetas)))


def estimate_patch(runner: Runner, thetas: Floats, growths: Floats) -> list[Estimates]:
    """The same for each of a few growth rates, which begin with the model's own and lie close to it."""
    sampler = runner.run(
        runner.fit(_middle(thetas)),
        np.tile(thetas, growths.size),
        share=None,
        focus=_middle(thetas),
        growths=np.repeat(growths, thetas.size),
    )
    return [estimates_of(sampler, thetas, row * thetas.size) for row in range(growths.size)]


def estimate_curve(
    runner: Runner,
    thetas: Floats,
    anchor: Anchor | None = None,
    share: float = 1.0,
    focus: float | None = None,
) -> Estimates:
    """Estimates at distinct, increasing θ. Where reweighting has lost too much ESS, it draws afresh."""
    runner.renew()
    if thetas.size == 1 or not runner.adapts:
        proposal = anchor.proposal if anchor else runner.fit(_middle(thetas))
        return Estimates(*_draw(runner, proposal, thetas, share, focus))
    logs = np.log(thetas)
    rows = np.empty((4, thetas.size))
    pending = [Stretch(0, thetas.size, float(logs[0] + logs[-1]) / 2)]
    while pending:
        start, stop, aim = pending.pop()
        nearest = start + int(np.argmin(np.abs(logs[start:stop] - aim)))
        anchor = anchor or Anchor.at(runner, float(thetas[nearest]))
        low, high = anchor.reach()
        first, last = np.clip(np.searchsorted(logs, [low - 1e-9, high + 1e-9]), start, stop).tolist()
        width = max(high - low, 1e-3)
        if first > start:
            pending.append(Stretch(start, first, logs[first - 1] - 0.35 * width))
        if last < stop:
            pending.append(Stretch(last, stop, logs[last] + 0.35 * width))
        if last > first:
            later = sum(stretch.anchors_needed(logs, width) for stretch in pending)
            rows[:, first:last] = _draw(
                runner, anchor.proposal, thetas[first:last], share / (1 + share * later), focus
            )
        anchor = None
    return Estimates(*rows)


def locate(runner: Runner, theta: float) -> tuple[Anchor, Spline]:
    """An anchor near the maximum, found by short runs from a first guess, and its rough curve.

    Far from its anchor a curve is too low, as in a step of EM, so the search cannot overshoot.
    """
    for step in range(12):
        anchor = Anchor.at(runner, theta)
        curve = Spline(anchor.log_thetas, anchor.log_likelihood)
        best = curve.argmax()
        if np.interp(best, anchor.log_thetas, anchor.kept_ess) > 0.8 or (step > 0 and not runner.adapts):
            break
        theta = math.exp(best)
    return anchor, curve
