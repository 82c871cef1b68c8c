"""The ways to compute a likelihood, behind one interface, and the choice among them."""

from collections.abc import Callable

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.memory import GB
from coalescent.engines.base import Engine, Settings, record
from coalescent.engines.exact.chebyshev import USUAL_NODES
from coalescent.engines.exact.engine import Exact
from coalescent.engines.importance.engine import Sampled
from coalescent.engines.importance.runs import Progress
from coalescent.engines.joint import Joint
from coalescent.engines.search import SCAN_POINTS
from coalescent.errors import InputError
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data, num_mutations, samples_of
from coalescent.samples.loci import Loci

__all__ = ["Engine", "Exact", "Sampled", "Settings", "choose_engine", "record"]

# An exact answer is worth this wait, in seconds of one core, beyond twice what sampling would take.
PATIENCE = 0.1
SAMPLING_SECONDS_PER_EVENT = 4e-4


def choose_engine(
    data: Data | Loci,
    settings: Settings,
    thetas: Floats | None,
    callback: Callable[[Progress], object] | None = None,
) -> Engine:
    """The engine for these θ, or for the maximum if there are none."""
    mutations = num_mutations(data)
    samples = samples_of(data)
    if thetas is None and all(
        isinstance(each, AlleleCounts) and each.num_alleles == each.n for each in samples
    ):
        raise InputError(
            f"all {data.n:,} alleles are distinct, so the likelihood rises for ever and θ has no finite "
            "estimate; use the sequences themselves, under the infinite-sites model"
        )
    if isinstance(data, Loci):
        planned = np.ones(SCAN_POINTS) if thetas is None else thetas
        engines = [choose_engine(each, settings.fork(index), planned) for index, each in enumerate(samples)]
        return Joint(data, engines, settings)
    if settings.growth:
        if settings.method == "exact":
            raise InputError("the exact method cannot handle growth; use 'mean-field'")
        return Sampled(data, settings, callback)
    if settings.method == "exact" or (thetas is None and mutations == 0):
        return Exact(data, settings)
    if settings.method == "auto":
        exact = Exact(data, settings)
        evaluations = USUAL_NODES + 7 if thetas is None else min(thetas.size, USUAL_NODES)
        sampling = SAMPLING_SECONDS_PER_EVENT * (data.n + mutations) * (1 if evaluations == 1 else 2)
        if (
            exact.predicted_seconds(evaluations) <= PATIENCE + 2 * sampling
            and exact.bytes <= settings.max_memory * GB
        ):
            return exact
    return Sampled(data, settings, callback)
