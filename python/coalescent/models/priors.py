"""Distributions of ``scipy.stats`` written as text, such as ``uniform(0.05, 1.45)``."""

import re
from typing import Any

from coalescent.errors import InputError


def parse_distribution(text: str) -> Any:
    from scipy import stats

    found = re.fullmatch(r"\s*([a-z][a-z0-9_]*)\s*\(([^()]*)\)\s*", text)
    family = getattr(stats, found[1], None) if found else None
    if found is None or not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise InputError(f"{text!r} is not a distribution of scipy.stats, as in 'uniform(0.05, 1.45)'")
    parts = [part.rpartition("=") for part in found[2].split(",") if part.strip()]
    try:
        values = [(key.strip(), _number(word, family)) for key, _, word in parts]
        frozen = family(*(x for key, x in values if not key), **{key: x for key, x in values if key})
    except (TypeError, ValueError):
        frozen = None
    if frozen is None or not frozen.support()[0] <= frozen.support()[1]:
        raise InputError(
            f"{text!r} has the wrong parameters; {found[1]} takes {family.shapes or 'no shape'}, then loc "
            "and scale"
        )
    return frozen


def _number(text: str, family: Any) -> float:
    """Reads a number. A discrete family cannot draw with a float where it counts things."""
    value = float(text)
    return int(value) if hasattr(family, "pmf") and value.is_integer() and abs(value) < 2**53 else value


def describe(prior: Any) -> str:
    arguments = [
        *(f"{value:.15g}" for value in prior.args),
        *(f"{key}={value:.15g}" for key, value in prior.kwds.items()),
    ]
    return f"{prior.dist.name}({', '.join(arguments)})"
