"""The likelihood at many (θ, growth) from few sets of draws."""

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.engines.importance.curves import GROWING_REACH, KEPT_ESS
from coalescent.engines.importance.runs import Runner, errors_of
from coalescent.engines.protocols import Estimates

# The nearest points still to do that a probe looks at.
PROBED = 64


def estimate_surface(runner: Runner, thetas: Floats, growths: Floats) -> Estimates:
    """Takes the points in turn. Each that is still to do anchors a set of draws, which serves its
    neighbours too.
    """
    rows = np.zeros((4, thetas.size))
    pending = np.ones(thetas.size, bool)
    # θ moves the posterior about three times as fast as growth does.
    places = np.column_stack([3 * np.log(thetas), np.log1p(growths)])
    while pending.any():
        waiting = np.flatnonzero(pending)
        # Draws from fast growth lack the old ancestors of slower growth, so they serve only faster growth.
        slowest = waiting[growths[waiting] == growths[waiting].min()]
        # An anchor a little way in from the least θ serves more than one at the edge does.
        inward = slowest[thetas[slowest] <= 1.3 * thetas[slowest].min()]
        centre = inward[thetas[inward].argmax()]
        distances = np.linalg.norm(places[waiting] - places[centre], axis=1)
        near = waiting[np.argsort(distances, kind="stable")[:PROBED]]
        proposal = runner.fit(float(thetas[centre]), growth=float(growths[centre]))
        ess = np.array(runner.probe(proposal, thetas[near], growths[near]).ess)
        is_in_reach = np.abs(np.log(thetas[near] / thetas[centre])) <= GROWING_REACH
        served = near[is_in_reach & (ess >= KEPT_ESS * ess[0])]
        sampler = runner.run(proposal, thetas[served], served.size / waiting.size, growths=growths[served])
        rows[:3, served] = sampler.log_likelihood, errors_of(sampler), sampler.ess
        pending[served] = False
    return Estimates(*rows)
