"""The proposals that importance sampling can use, by name or written in Python."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number, whole_number
from coalescent._util.memory import GB, allowance
from coalescent.errors import InputError
from coalescent.models.grids import checked_theta
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data, checked_data
from coalescent.workbench.recursion import Genealogy

RULES = ("egt", "sd", "huw")
NAMES = "auto, exact, mean-field, egt, sd, huw, singleton[:RULE] and lineages=K[:RULE]"
NO_CAP = 2**31

Moves = _core.Moves
# Takes the legal moves of many particles, and returns a weight for each.
Rule = Callable[[Moves], ArrayLike]


@dataclass(frozen=True)
class ExactSteps:
    """Steps by the true conditional law within a subgraph of configurations, and by ``delegate`` elsewhere.

    Parameters
    ----------
    delegate
        ``"egt"``, ``"sd"``, ``"huw"`` or a rule in Python. By default HUW, or SD under infinite alleles.
    copies, lineages
        The subgraph holds the ancestors of the sample with its counts capped at ``copies``, that have at most
        so many ``lineages``. None means no bound. The default is the exact singleton proposal.
    max_memory
        In GB. The subgraph is built from the ancestor up, and ends at the last level that fits.
    """

    delegate: str | Rule | None = None
    copies: int | None = 1
    lineages: int | None = None
    max_memory: float = 0.05

    def __post_init__(self) -> None:
        if not (self.delegate is None or self.delegate in RULES or callable(self.delegate)):
            raise InputError(f"the delegate must be {', '.join(RULES)} or a function, not {self.delegate!r}")
        for name in ("copies", "lineages"):
            if getattr(self, name) is not None:
                vars(self)[name] = whole_number(name, getattr(self, name), 1, NO_CAP)
        positive_number("the memory limit", self.max_memory)


Method = str | Rule | ExactSteps


def checked_method(method: Method) -> Method:
    if (
        callable(method)
        or isinstance(method, ExactSteps)
        or method in ("auto", "exact", "mean-field", *RULES)
    ):
        return method
    if isinstance(method, str) and (
        match := re.fullmatch(r"(?:singleton|lineages=([0-9]{1,9}))(?::(.+))?", method)
    ):
        return ExactSteps(match[2], None, int(match[1])) if match[1] else ExactSteps(match[2])
    raise InputError(f"the methods are {NAMES}, or a function; not {method!r}")


def name_of(method: Method) -> str:
    if isinstance(method, ExactSteps):
        bounds = [f"{name}={bound}" for name in ("copies", "lineages") if (bound := getattr(method, name))]
        subgraph = "singleton" if bounds == ["copies=1"] else ",".join(bounds) or "everywhere"
        return subgraph if method.delegate is None else f"{subgraph}:{name_of(method.delegate)}"
    return method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)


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


def _stepper(data: Data, method: Method, theta: float, threads: int) -> _core.Stepper:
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
    if growth and isinstance(data, AlleleCounts):
        raise InputError("the infinite-alleles model cannot handle growth; use the sequences")
    if method != "mean-field":
        if growth:
            raise InputError(f"the step rule {name_of(method)!r} cannot handle growth; use 'mean-field'")
        return _stepper(data, method, theta, threads).proposal(seed, threads)
    if isinstance(data, AlleleCounts):
        raise InputError("the mean-field sampler is for infinite sites; use 'exact', 'egt' or 'sd'")
    return _core.mean_field(data.gene_tree, theta, growth, effort, seed, threads)


def score(data: Data, genealogy: Genealogy, theta: float, *, method: Method) -> float:
    """The log of the chance that a step rule draws this genealogy, given its root.

    Its log importance weight is ``genealogy.log_probability`` less this. See `Recursion.genealogies`.
    """
    method = checked_method(method)
    if method in ("auto", "exact", "mean-field"):
        raise InputError(f"only a step rule can score a genealogy, not {method!r}")
    if not isinstance(genealogy, Genealogy) or not genealogy.moves:
        raise InputError("expected a Genealogy, such as Recursion.genealogies() yields")
    stepper = _stepper(checked_data(data), method, checked_theta(theta), 1)
    return stepper.score(genealogy.moves[0].source.root, [move.label for move in genealogy.moves])
