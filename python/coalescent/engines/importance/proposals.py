"""Builds the core's proposal for a method."""

from collections.abc import Callable

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.memory import GB, allowance
from coalescent.engines.methods import NO_CAP, ExactSteps, Method, Moves, Rule
from coalescent.errors import InputError
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data
from coalescent.samples.sample import Sample


def _as_floats(rule: Rule) -> Callable[[Moves], Floats]:
    def weigh(moves: Moves) -> Floats:
        weights = np.asarray(rule(moves))
        if weights.shape not in ((), (len(moves),)) or weights.dtype.kind not in "biuf":
            raise InputError(
                f"the proposal must return a number for each of the {len(moves)} moves, not an array of "
                f"{weights.dtype} with shape {weights.shape}"
            )
        return np.ascontiguousarray(weights, float) if weights.ndim else np.full(len(moves), weights, float)

    return weigh


def stepper(data: Data, method: Method, theta: float, threads: int) -> _core.Stepper:
    alleles, exact = isinstance(data, AlleleCounts), None
    if isinstance(method, ExactSteps):
        size = method.max_memory * GB
        allowance(size, method.max_memory, "the exact subgraph", "lower its max_memory")
        exact = (method.copies or NO_CAP, method.lineages or NO_CAP, int(size))
        method = method.delegate or ("sd" if alleles else "huw")
    given = list(data.counts) if isinstance(data, AlleleCounts) else data.gene_tree
    return _core.Stepper(
        given, method if isinstance(method, str) else _as_floats(method), exact, theta, threads
    )


def build(
    data: Data, method: Method, theta: float, growth: float, effort: int, seed: int, threads: int
) -> _core.Proposal:
    if method == "mean-field" and isinstance(data, Sample):
        return _core.mean_field(data.gene_tree, theta, growth, effort, seed, threads)
    return stepper(data, method, theta, threads).proposal(seed, threads)
