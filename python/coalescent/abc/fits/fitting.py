"""The posterior of one model's parameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number
from coalescent._util.wording import counted, listed
from coalescent.abc.fits._blas import one_blas_thread
from coalescent.abc.fits.neighbours import Near
from coalescent.abc.fits.posterior import Posterior
from coalescent.abc.fits.regression import Design, adjust
from coalescent.abc.fits.rejection import (
    accepted,
    kernel_weights,
    number_accepted,
    one_of,
    space_of,
    target_of,
)
from coalescent.abc.fits.transforms import TRANSFORMS, transform_of
from coalescent.abc.models.prior import Support
from coalescent.abc.tables.table import Table
from coalescent.errors import InputError

PRIOR_DRAWS = 20_000
METHODS = ("loclinear", "ridge", "rejection", "ridge-r")


@dataclass(frozen=True)
class Adjustment:
    """How accepted rows become a posterior."""

    method: str
    transform: str | Mapping[str, str]
    correct_variance: bool
    level: float

    def check(self, parameters: Sequence[str]) -> None:
        one_of("the method", self.method, METHODS)
        positive_number("the level", self.level, 1)
        given = self.transform if isinstance(self.transform, Mapping) else {}
        for name in given:
            one_of("a transformed parameter", name, parameters)
        for kind in given.values() if given is self.transform else [self.transform]:
            one_of("the transform", kind, TRANSFORMS)

    def posterior(
        self,
        near: Near,
        support: Support,
        observed: dict[str, float],
        scale: Floats,
        notes: Sequence[str] = (),
        importance: Floats | None = None,
        **about: Any,
    ) -> Posterior:
        notes, method, draws, redundant = list(notes), self.method, near.parameters, []
        weights = plain = np.ones(len(draws)) if importance is None else importance
        if method != "rejection":
            weights = plain * kernel_weights(near.distances)
            x, target = near.statistics / scale, np.array(list(observed.values())) / scale
            design = Design(x, target, weights)
            if not design.is_determined:
                notes.append("too few rows were accepted for a regression, so they are not adjusted")
                method, weights = "rejection", plain
            elif design.used:
                redundant = [name for place, name in enumerate(observed) if place not in design.used]

                def regress(values: Floats) -> Floats:
                    return adjust(values, x, target, weights, method, self.correct_variance, design)

                draws = self._adjusted(draws, support, regress, notes)
        if redundant:
            notes.append(
                f"the regression leaves out {listed(redundant)}: constant, or determined by the other "
                "statistics"
            )
        return Posterior(
            method=method,
            samples=support.named(draws),
            weights=weights / weights.sum(),
            unadjusted=support.named(near.parameters),
            observed=observed,
            redundant=redundant,
            distance=float(near.distances.max()),
            level=self.level,
            notes=notes,
            _support=support,
            **about,
        )

    def _adjusted(
        self, accepted: Floats, support: Support, regress: Callable[[Floats], Floats], notes: list[str]
    ) -> Floats:
        """The draws, with each continuous parameter regressed on its own scale. Adds to ``notes``."""
        free = accepted[:, : len(support.bounds)].copy()
        for name, column in zip(support.bounds, free.T, strict=True):
            if name in support.discrete or np.ptp(column) == 0:
                continue
            kind = self.transform if isinstance(self.transform, str) else self.transform.get(name, "auto")
            low, high = support.limits(name)
            forward, back = transform_of(kind, name, low, high)
            column[:] = back(regress(forward(column)))
            if outside := int(np.count_nonzero((column < low) | (column > high))):
                notes.append(
                    f"the transform '{kind}' put {counted(outside, 'draw')} of {name} outside the prior"
                )
        draws = support.complete(free)
        broken = ~(support.allows(draws) & np.isfinite(draws).all(axis=1))
        if broken.any():
            draws[broken] = accepted[broken]
            notes.append(
                f"left {counted(int(broken.sum()), 'draw')} unadjusted, to keep within the constraints"
            )
        return draws


@one_blas_thread()
def fit(
    table: Table,
    observed: Any,
    *,
    model: str | None = None,
    statistics: Sequence[str] | None = None,
    tolerance: float | None = None,
    accept: int | None = None,
    method: str = "loclinear",
    transform: str | Mapping[str, str] = "auto",
    correct_variance: bool = True,
    level: float = 0.95,
    extrapolate: bool = False,
) -> Posterior:
    """The posterior of a model's parameters, from the rows nearest to the observation.

    Parameters
    ----------
    observed
        Statistics by name, as from `Table.summarise`; numbers in the table's order; or a file or `Sample`.
    model, statistics
        Which model, if the table has several, and which statistics: by default all that were observed.
    tolerance, accept
        The share or the number of the model's rows to accept, with any that tie with the last. By default
        1,000, or 5% if that is fewer.
    method
        ``loclinear`` or ``ridge`` regression, plain ``rejection``, or ``ridge-r`` to repeat R's ridge.
    transform
        ``none``, ``log``, ``logit`` or ``tangent``, for all parameters or by name. ``auto`` keeps within the
        prior.
    correct_variance
        Whether the regression also adjusts the spread.
    extrapolate
        Go on, with a note, when the observation is far outside the table.
    """
    number, adjustment = table.model_number(model), Adjustment(method, transform, correct_variance, level)
    adjustment.check(table.parameters)
    name, support = table.models[number], table._supports[number]
    if not support.bounds:
        raise InputError(f"{name} has no parameters to estimate")
    names, target, notes = target_of(table, observed, statistics)
    space = space_of(table, names, number)
    near, more = accepted(space, names, target, number_accepted(space.size, tolerance, accept), extrapolate)
    # For the picture of the prior. Rows from elsewhere may be sorted, so they are taken from all over.
    reach = space.size if table.random_seed is None else min(space.size, PRIOR_DRAWS)
    shown = np.linspace(0, reach - 1, min(reach, PRIOR_DRAWS)).astype(np.int64)
    return adjustment.posterior(
        near,
        support,
        dict(zip(names, target.tolist(), strict=True)),
        space.scale,
        notes + more,
        model=name,
        simulations=space.size,
        random_seed=table.random_seed,
        _simulator=table._simulators.get(name),
        _prior=support.named(table.take({number: shown})[number][0]),
    )
