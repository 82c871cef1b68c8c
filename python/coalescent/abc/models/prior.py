"""The joint prior of a model's parameters."""

import keyword
import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from coalescent._util.arrays import Flags, Floats
from coalescent._util.wording import listed
from coalescent.errors import InputError
from coalescent.models.expressions import evaluate, names_in
from coalescent.models.priors import describe, parse_distribution

# Parameters are drawn this many at a time, each lot from its own stream, whatever the shards are.
LOT = 4096
MAX_ROUNDS = 2000


@dataclass(frozen=True)
class Support:
    """Says where the parameters may lie, which is all that a fit needs of the prior. None is no bound."""

    bounds: dict[str, Sequence[float | None]]
    discrete: list[str] = field(default_factory=list)
    derived: dict[str, str] = field(default_factory=dict)
    constraints: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """Lists the free parameters, then the derived ones."""
        return [*self.bounds, *self.derived]

    @property
    def fixed(self) -> list[str]:
        """Lists the parameters that are the same in every draw."""
        fixed: list[str] = []
        for name, text in self.derived.items():
            if names_in(text) <= set(fixed):
                fixed.append(name)
        return fixed

    def limits(self, name: str) -> tuple[float, float]:
        low, high = self.bounds.get(name, (None, None))
        return -math.inf if low is None else low, math.inf if high is None else high

    def named(self, draws: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, draws.T, strict=True))

    def complete(self, free: Floats) -> Floats:
        """Returns the draws with a column added for each derived parameter."""
        values = dict(zip(self.bounds, free.T, strict=True))
        for name, text in self.derived.items():
            values[name] = evaluate(text, values, len(free))
        return np.column_stack([np.empty((len(free), 0)), *values.values()])

    def allows(self, draws: Floats) -> Flags:
        """Tells which complete draws meet the constraints."""
        allowed = np.ones(len(draws), bool)
        for text in self.constraints:
            allowed &= evaluate(text, self.named(draws), len(draws)) > 0
        return allowed


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Draws:
    """Holds weighted draws of each parameter. A posterior is such draws, and so can be a later prior."""

    samples: dict[str, Floats]
    weights: Floats
    _support: Support


class Prior:
    """Draws parameters that meet the constraints, and derives the rest from them."""

    def __init__(
        self,
        priors: Mapping[str, Any] | Draws,
        derived: Mapping[str, str | float],
        constraints: Sequence[str],
    ) -> None:
        if isinstance(priors, Draws) and isinstance(derived, Mapping):
            derived = {**priors._support.derived, **derived}
            constraints = [*priors._support.constraints, *constraints]
            priors = dict.fromkeys(priors._support.bounds, priors)
        if not isinstance(priors, Mapping) or not isinstance(derived, Mapping):
            raise InputError("priors and derived map names to values, as in {'T': stats.uniform(0, 1)}")
        for name in (*priors, *derived):
            if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
                raise InputError(f"{name!r} cannot name a parameter; use a word such as T or theta_1")
        if twice := [name for name in derived if name in priors]:
            raise InputError(f"{listed(twice)} has a prior and is also derived")
        fixed = {name: value for name, value in priors.items() if isinstance(value, numbers.Real)}
        self.distributions: dict[str, Any] = {
            name: parse_distribution(prior) if isinstance(prior, str) else prior
            for name, prior in priors.items()
            if name not in fixed
        }
        ranges = {name: _range(name, prior) for name, prior in self.distributions.items()}
        self.support = Support(
            {
                name: [float(end) if math.isfinite(end) else None for end in ends]
                for name, (ends, _) in ranges.items()
            },
            [name for name, (_, discrete) in ranges.items() if discrete],
            {name: str(text) for name, text in {**fixed, **derived}.items()},
            [str(text) for text in constraints],
        )

    def unconstrained(self, rng: np.random.Generator, count: int) -> Floats:
        """Draws the free parameters. Those from one posterior share a draw of it, and so stay correlated."""
        picks: dict[int, Any] = {}
        free = np.empty((count, len(self.distributions)))
        for column, (name, prior) in enumerate(self.distributions.items()):
            if isinstance(prior, Draws):
                if id(prior) not in picks:
                    picks[id(prior)] = rng.choice(len(prior.weights), count, p=prior.weights)
                free[:, column] = prior.samples[name][picks[id(prior)]]
            else:
                free[:, column] = prior.rvs(size=count, random_state=rng)
        return free

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        kept, found = [], 0
        for _ in range(MAX_ROUNDS):
            draws = self.support.complete(self.unconstrained(rng, max(count, LOT)))
            kept.append(draws[self.support.allows(draws)])
            found += len(kept[-1])
            if found >= count:
                draws = np.concatenate(kept)[:count]
                if bad := [
                    name for name, x in self.support.named(draws).items() if not (abs(x) <= 1e100).all()
                ]:
                    raise InputError(f"{listed(bad)} is not a finite number within ±1e100 in every draw")
                return draws
        raise InputError(f"the priors almost never meet the constraints {listed(self.support.constraints)}")

    def rows(self, seed: int, family: int, start: int, stop: int) -> Floats:
        """Returns the draws with those numbers, which depend on nothing but the seed and the family."""
        lots = range(start // LOT, max(stop - 1, start) // LOT + 1)
        draws = np.concatenate([self.draw(stream(seed, family, 0, lot), LOT) for lot in lots])
        return draws[start % LOT :][: stop - start]

    def record(self) -> dict[str, Any]:
        priors = {name: _record(name, prior) for name, prior in self.distributions.items()}
        return {"priors": priors, "support": asdict(self.support)}


def stream(seed: int, *key: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def _range(name: str, prior: Any) -> tuple[tuple[float, float], bool]:
    """Returns the ends of the support, and whether it is discrete."""
    if isinstance(prior, Draws):
        if name not in prior.samples:
            raise InputError(f"the earlier posterior has no {name}; it has {listed(list(prior.samples))}")
        if name in prior._support.derived:
            return (prior.samples[name].min(), prior.samples[name].max()), False
        return prior._support.limits(name), name in prior._support.discrete
    try:
        low, high = map(float, prior.support())
        if any(math.isfinite(end) and end and not 1e-100 <= abs(end) <= 1e100 for end in (low, high)):
            raise InputError(
                f"the prior of {name} runs from {low:g} to {high:g}; keep to sizes from 1e-100 to 1e100"
            )
        if low <= high and callable(prior.rvs):
            return (low, high), hasattr(getattr(prior, "dist", prior), "pmf")
    except (AttributeError, TypeError):
        pass
    raise InputError(
        f"the prior of {name} must be one valid distribution of scipy.stats, such as stats.uniform(0, 1), "
        "a number, or an earlier posterior"
    )


def _record(name: str, prior: Any) -> Any:
    if isinstance(prior, Draws):
        return {"samples": prior.samples[name].tolist(), "weights": prior.weights.tolist()}
    try:
        parse_distribution(text := describe(prior))
        return text
    except (AttributeError, TypeError, InputError):
        # A distribution of the user's own, such as a histogram, has no name and parameters to go by.
        return {"deciles": [float(f"{x:.10g}") for x in prior.ppf(np.arange(1, 10) / 10)]}
