"""Turns accepted rows into weighted draws from the posterior."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import positive_number, truth
from coalescent._util.wording import counted, listed
from coalescent.abc.fits.neighbours import Near
from coalescent.abc.fits.regression import Design, adjust
from coalescent.abc.fits.rejection import kernel_weights, one_of
from coalescent.abc.fits.transforms import TRANSFORMS, transform_of
from coalescent.abc.models.prior import Support

METHODS = ("loclinear", "ridge", "rejection", "ridge-r")


class Adjusted(NamedTuple):
    """The draws, their weights, the method that was used, and the statistics that added nothing to it."""

    draws: Floats
    weights: Floats
    method: str
    redundant: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Adjustment:
    """Holds the options by which accepted rows become a posterior."""

    method: str
    transform: str | Mapping[str, str]
    correct_variance: bool
    level: float

    def check(self, parameters: Sequence[str]) -> None:
        one_of("the method", self.method, METHODS)
        positive_number("the level", self.level, 1)
        truth("correct_variance", self.correct_variance)
        if not isinstance(self.transform, Mapping):
            one_of("the transform", self.transform, TRANSFORMS)
            return
        for name, kind in self.transform.items():
            one_of("a transformed parameter", name, parameters)
            one_of("the transform", kind, TRANSFORMS)

    def apply(
        self, near: Near, support: Support, names: Sequence[str], target: Floats, scale: Floats, given: Floats
    ) -> Adjusted:
        """Adjusts rows that come with the ``given`` weights towards the ``target`` statistics."""
        if self.method == "rejection":
            return Adjusted(near.parameters, given / given.sum(), "rejection", [], [])
        weights, x, point = given * kernel_weights(near.distances), near.statistics / scale, target / scale
        design = Design(x, point, weights)
        if not design.is_determined:
            note = "too few rows were accepted for a regression, so they are not adjusted"
            return Adjusted(near.parameters, given / given.sum(), "rejection", [], [note])
        if not design.used:
            return Adjusted(near.parameters, design.weights, self.method, [], [])

        def regress(values: Floats) -> Floats:
            return adjust(values, x, point, weights, self.method, self.correct_variance, design)

        draws, notes = self._regressed(near.parameters, support, regress)
        if redundant := [name for place, name in enumerate(names) if place not in design.used]:
            notes.append(
                f"the regression leaves out {listed(redundant)}: constant, or determined by the other "
                "statistics"
            )
        return Adjusted(draws, design.weights, self.method, redundant, notes)

    def _regressed(
        self, accepted: Floats, support: Support, regress: Callable[[Floats], Floats]
    ) -> tuple[Floats, list[str]]:
        """Returns the draws, with each continuous parameter regressed on its own scale, and notes."""
        free, notes = accepted[:, : len(support.bounds)].copy(), []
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
        return draws, notes
