"""The rows nearest to each of many observations, in one pass over a table.

A sample of the rows gives each observation a radius that almost surely holds enough of them. One matrix
product in single precision then screens every row against every observation, and exact distances are taken
only for those that pass. The result is that of sorting all exact distances.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.digits import significant
from coalescent.abc.tables.blocks import Block
from coalescent.errors import InputError

# Distances that differ by less than this share are tied: the rest is rounding.
TIE = 1e-9
# An observation may lie this many scale units beyond the table's range.
MARGIN = 0.25
SCREEN_CELLS, HELD_CELLS = 2**19, 2**23


class OutsideError(InputError):
    """The observation is unlike every simulation."""


class Near(NamedTuple):
    """Holds the rows around one observation. ``parameters`` has no columns where models are mixed."""

    distances: Floats
    models: Integers
    rows: Integers
    parameters: Floats
    statistics: Floats

    def keep(self, which: np.ndarray) -> "Near":
        return Near._make(values[which] for values in self)

    def closest(self, count: int) -> "Near":
        """Keeps that many rows and all that tie with the last, so that their order does not matter."""
        if count >= len(self.distances):
            return self
        edge = np.partition(self.distances, count - 1)[count - 1]
        return self.keep(np.flatnonzero(self.distances <= edge * (1 + TIE) + 1e-12))


def robust_scale(values: Floats) -> tuple[Floats, Floats]:
    """Returns each column's median and median absolute deviation, or its sd if most values are equal."""
    centre, scale = np.zeros(values.shape[1]), np.ones(values.shape[1])
    for place, column in enumerate(values.T):
        if len(column := np.sort(column[np.isfinite(column)])):
            centre[place] = np.median(column)
            deviation, sd = 1.4826 * np.median(np.abs(column - centre[place])), column.std()
            if sd > 1e-12 * abs(centre[place]):
                scale[place] = deviation if deviation > 1e-9 * min(sd, np.abs(column).mean()) else sd
    return centre, scale


def refuse_outside(
    names: Sequence[str], target: Floats, low: Floats, high: Floats, scale: Floats, advice: str
) -> None:
    for name, value, least, most, unit in zip(names, target, low, high, scale, strict=True):
        if not least - MARGIN * unit <= value <= most + MARGIN * unit:
            raise OutsideError(
                f"the observation is far outside the table: its {name} is {significant(value)}, and the "
                f"simulations run from {significant(least)} to {significant(most)}. {advice}"
            )


@dataclass(frozen=True)
class Space:
    """Searches rows by a metric. ``pilot`` is a sample of them, with the chosen columns alone."""

    blocks: Callable[[], Iterable[Block]]
    size: int
    columns: list[int]
    pilot: Floats
    centre: Floats
    scale: Floats
    mixed: bool = False

    def nearest(self, targets: Floats, count: int, guess: float = 1.0) -> Iterator[Near]:
        """Yields each target's ``count`` closest rows, with their ties. Undefined rows are left out."""
        expected = count * len(self.pilot) / self.size
        rank = math.ceil(guess * (expected + 4 * math.sqrt(expected) + 4))
        held = min(self.size, rank * self.size // len(self.pilot)) * (len(self.columns) + 4)
        batch = min(max(1, HELD_CELLS // held), 256)
        pilot = ((self.pilot - self.centre) / self.scale)[np.isfinite(self.pilot).all(axis=1)].T.copy()
        norms = np.einsum("sn,sn->n", pilot, pilot)
        for start in range(0, len(targets), batch):
            own = targets[start : start + batch]
            radii = np.full(len(own), np.inf)
            if rank < len(norms):
                for place, point in enumerate((own - self.centre) / self.scale):
                    square = np.partition(norms - 2 * point @ pilot, rank)[rank] + point @ point
                    radii[place] = math.sqrt(max(square, 0) + 1e-12 * (1 + point @ point))
            for target, radius, near in zip(own, radii, self._within(own, radii), strict=True):
                enough = radius == np.inf or np.count_nonzero(near.distances <= radius) >= count
                yield near.closest(count) if enough else next(self.nearest(target[None], count, 4 * guess))

    def _within(self, targets: Floats, radii: Floats) -> Iterator[Near]:
        """Yields every row within each radius, and perhaps a few just beyond."""
        points, width = (targets - self.centre) / self.scale, len(self.columns)
        norms = np.einsum("ts,ts->t", points, points)
        kind = np.float32 if norms.max() < 1e12 else np.float64
        # A bound on the rounding error of the product, for any row that is truly within the radius.
        slack = 4 * (width + 4) * np.finfo(kind).eps * (2 * np.sqrt(norms) + radii) ** 2
        limits = (radii**2 + slack - norms + 1e-20).astype(kind)[:, None]
        weights = np.column_stack([-2 * points, np.ones(len(points))]).astype(kind)
        step = max(256, min(SCREEN_CELLS // len(points), SCREEN_CELLS // (4 * width)))
        owners, parts = [], []
        for block in self.blocks():
            hits = []
            for start in range(0, len(block.statistics), step):
                values = block.statistics[start : start + step]
                scaled = np.empty((width + 1, len(values)), kind)
                with np.errstate(over="ignore", invalid="ignore"):
                    for place, column in enumerate(self.columns):
                        np.multiply(
                            values[:, column] - self.centre[place], 1 / self.scale[place], out=scaled[place]
                        )
                    np.einsum("sn,sn->n", scaled[:-1], scaled[:-1], out=scaled[-1])
                    hit = np.divmod(np.flatnonzero(weights @ scaled <= limits), len(values))
                hits.append((hit[0], hit[1] + start))
            owner, rows = np.concatenate(hits, axis=1)
            found = block.statistics[rows][:, self.columns]
            gaps = (found - targets[owner]) / self.scale
            parameters = np.empty((len(rows), 0)) if self.mixed else block.parameters[rows]
            owners.append(owner.astype(np.uint8))
            distances = np.sqrt(np.einsum("ns,ns->n", gaps, gaps))
            parts.append((distances, np.full(len(rows), block.model), rows + block.first, parameters, found))
        everything, owner = Near._make(map(np.concatenate, zip(*parts, strict=True))), np.concatenate(owners)
        parts.clear()
        order = np.argsort(owner, kind="stable")
        for own in np.split(order, np.cumsum(np.bincount(owner, minlength=len(targets)))[:-1]):
            yield everything.keep(own[np.isfinite(everything.distances[own])])
