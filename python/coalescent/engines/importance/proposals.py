"""Builds the core's proposal for a method."""

from collections.abc import Callable

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.memory import GB, allowance
from coalescent.engines.methods import NO_CAP, ExactSteps, Method, Moves, Rule, number_for_each
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data
from coalescent.samples.sample import Sample

# A built-in rule's name, or a function that the core can call.
CoreRule = str | Callable[[Moves], Floats]


def core_rule(rule: str | Rule) -> CoreRule:
    if isinstance(rule, str):
        return rule
    return lambda moves: number_for_each(moves, rule(moves), "the proposal")


def stepper(data: Data, method: Method, theta: float, threads: int) -> _core.Stepper:
    alleles, exact = isinstance(data, AlleleCounts), None
    if isinstance(method, ExactSteps):
        size = method.max_memory * GB
        allowance(size, method.max_memory, "the exact subgraph", "lower its max_memory")
        exact = (method.copies or NO_CAP, method.lineages or NO_CAP, int(size))
        method = method.delegate or ("sd" if alleles else "huw")
    given = list(data.counts) if isinstance(data, AlleleCounts) else data.gene_tree
    return _core.Stepper(given, core_rule(method), exact, theta, threads)


def build(
    data: Data, method: Method, theta: float, growth: float, effort: int, seed: int, threads: int
) -> _core.Proposal:
    if method == "mean-field" and isinstance(data, Sample):
        return _core.mean_field(data.gene_tree, theta, growth, effort, seed, threads)
    return stepper(data, method, theta, threads).proposal(seed, threads)
