"""The methods that a user can ask for, by name or written in Python."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number, whole_number
from coalescent.errors import InputError

ENGINES = ("auto", "exact", "mean-field", "mcmc", "spectrum")
RULES = ("egt", "sd", "huw")
NAMES = f"{', '.join(ENGINES + RULES)}, singleton[:RULE] and lineages=K[:RULE]"
EXACT_STEPS = re.compile(r"(?:singleton|lineages=([0-9]{1,9}))(?::(.+))?")
NO_CAP = 2**31

Moves = _core.Moves
# Takes the legal moves of many particles, and returns a weight for each.
Rule = Callable[[Moves], ArrayLike]


def number_for_each(moves: Moves, returned: ArrayLike, author: str) -> Floats:
    """What a user's function returned, as the core takes it. A single number stands for every move."""
    values = np.asarray(returned)
    if values.shape not in ((), (len(moves),)) or values.dtype.kind not in "biuf":
        raise InputError(
            f"{author} must return a number for each of the {len(moves)} moves, not an array of "
            f"{values.dtype} with shape {values.shape}"
        )
    return np.ascontiguousarray(values, float) if values.ndim else np.full(len(moves), values, float)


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


def is_step_rule(method: Method) -> bool:
    return callable(method) or isinstance(method, ExactSteps) or (isinstance(method, str) and method in RULES)


def checked_method(method: Method) -> Method:
    if is_step_rule(method) or (isinstance(method, str) and method in ENGINES):
        return method
    if isinstance(method, str) and (match := EXACT_STEPS.fullmatch(method)):
        return ExactSteps(match[2], None, int(match[1])) if match[1] else ExactSteps(match[2])
    raise InputError(f"the methods are {NAMES}, or a function; not {method!r}")


def name_of(method: Method) -> str:
    if isinstance(method, ExactSteps):
        bounds = [f"{name}={bound}" for name in ("copies", "lineages") if (bound := getattr(method, name))]
        subgraph = "singleton" if bounds == ["copies=1"] else ",".join(bounds) or "everywhere"
        return subgraph if method.delegate is None else f"{subgraph}:{name_of(method.delegate)}"
    return method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)
