"""The chance that a step rule draws a given genealogy."""

from coalescent.engines.importance.proposals import stepper
from coalescent.engines.methods import Method, checked_method, is_step_rule
from coalescent.errors import InputError
from coalescent.models.grids import checked_theta
from coalescent.samples.data import Data, checked_data
from coalescent.workbench.recursion import Genealogy


def score(data: Data, genealogy: Genealogy, theta: float, *, method: Method) -> float:
    """The log of the chance that a step rule draws this genealogy, given its root.

    Its log importance weight is ``genealogy.log_probability`` less this. See `Recursion.genealogies`.
    """
    method = checked_method(method)
    if not is_step_rule(method):
        raise InputError(f"only a step rule can score a genealogy, not {method!r}")
    if not isinstance(genealogy, Genealogy) or not genealogy.moves:
        raise InputError("expected a Genealogy, such as Recursion.genealogies() yields")
    rule = stepper(checked_data(data), method, checked_theta(theta), 1)
    return rule.score(genealogy.moves[0].source.root, [move.label for move in genealogy.moves])
