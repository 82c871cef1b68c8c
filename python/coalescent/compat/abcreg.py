"""The method of ABCreg (Thornton 2009), step for step, so that its numbers can be repeated.

It differs from `fit` in its scale (the sd), its treatment of ties, its transforms' offsets, and a regression
that drops every direction whose singular value is below the largest over the number of rows.
"""

from collections.abc import Iterator

import numpy as np

from coalescent._util.arrays import Floats
from coalescent.abc.fits.neighbours import Space, refuse_outside
from coalescent.abc.tables.blocks import Block
from coalescent.errors import InputError

OFFSET = 1e-4
MAX_MODELS = 10
PILOT = 2**15


def model_columns(parameters: Floats) -> list[int]:
    """Lists the columns that hold a few consecutive whole numbers from 0 or 1."""

    def is_index(column: Floats) -> bool:
        if not all(np.array_equal(part, np.rint(part)) for part in (column[:100], column)):
            return False
        return (
            column.min() in (0, 1)
            and column.max() <= MAX_MODELS
            and bool(np.bincount(column.astype(int))[1:].all())
        )

    return [place for place, column in enumerate(parameters.T) if is_index(column)]


def posteriors(
    parameters: Floats,
    statistics: Floats,
    observed: Floats,
    tolerance: float,
    transform: str | None,
    unadjusted: list[int],
    extrapolate: bool,
) -> Iterator[Floats]:
    """Yields each observation's adjusted rows in the table's order. ``transform`` is log, tangent or both."""
    size, width = statistics.shape
    least, most = statistics.min(axis=0), statistics.max(axis=0)
    if (least == most).any():
        raise InputError(
            f"statistic {np.argmax(least == most) + 1} is the same in every row; remove its column"
        )
    centre = statistics.mean(axis=0)
    scale = np.array(
        [
            np.sqrt(np.einsum("n,n", gaps := x - mean, gaps) / (size - 1))
            for x, mean in zip(statistics.T, centre, strict=True)
        ]
    )
    adjusted = [place for place in range(parameters.shape[1]) if place not in unadjusted]
    ends = (
        np.array([(parameters[:, place].min(), parameters[:, place].max()) for place in adjusted])
        .reshape(-1, 2)
        .T
    )
    if transform in ("log", "both") and (ends[0] <= (-OFFSET if transform == "log" else 0)).any():
        raise InputError(f"a parameter is {ends[0].min():g}, which has no log; use -T or no transform")
    if not extrapolate:
        names = [f"statistic {place + 1}" for place in range(width)]
        for number, target in enumerate(observed):
            advice = f"It is row {number + 1} of the data; --extrapolate goes on regardless"
            refuse_outside(names, target, least, most, scale, advice)
    # Rows may be sorted, and a regular stride might follow a pattern in them.
    pilot = statistics[np.arange(min(size, PILOT)) * 2_654_435_761 % size]
    space = Space(
        lambda: [Block(0, 0, parameters, statistics)], size, list(range(width)), pilot, centre, scale
    )
    below, share = divmod(tolerance * (size - 1), 1)
    for number, (target, near) in enumerate(
        zip(observed, space.nearest(observed, min(size, int(below) + 2)), strict=True)
    ):
        x, point = (near.statistics - centre) / scale, (target - centre) / scale
        # Summed in ABCreg's order, since the last bit decides whether a tied group is in or out.
        distances = np.sqrt(sum((column - value) ** 2 for column, value in zip(x.T, point, strict=True)))
        ranked = np.sort(distances)
        edge = (1 - share) * ranked[int(below)] + share * ranked[min(int(below) + 1, size - 1)]
        if edge <= np.finfo(float).eps:
            yield near.parameters[distances <= edge]
            continue
        inside = distances < edge
        if inside.sum() <= width:
            raise InputError(
                f"row {number + 1} of the data has {inside.sum()} simulations strictly within the "
                "tolerance, and the "
                f"regression needs {width + 1}; raise -t"
            )
        values = near.parameters[inside]
        y = _forward(values[:, adjusted], transform, ends)
        slopes = _truncated_fit(x[inside], y, 1 - distances[inside] ** 2 / edge**2)
        values[:, adjusted] = _back(y + (point - x[inside]) @ slopes, transform, ends)
        if not np.isfinite(values).all():
            raise InputError(f"the adjustment overflowed for row {number + 1} of the data; use -T")
        yield values


def _truncated_fit(x: Floats, y: Floats, weights: Floats) -> Floats:
    root = np.sqrt(weights)[:, None]
    design = np.column_stack([np.ones(len(x)), x]) * root
    sums = np.abs(design).sum(axis=0)
    balance = 2 ** np.ceil(np.log2(np.where(sums > 0, sums, 1)))
    solution = np.linalg.lstsq(design / balance, y * root, rcond=1 / len(x))[0]
    slopes: Floats = (solution / balance[:, None])[1:]
    return slopes


def _range(transform: str, ends: Floats) -> tuple[Floats, Floats]:
    low, high = np.log(ends) if transform == "both" else ends
    return low - OFFSET, high - low + 2 * OFFSET


def _forward(x: Floats, transform: str | None, ends: Floats) -> Floats:
    if transform is None or transform == "log":
        return np.log(x + OFFSET) if transform else x
    low, span = _range(transform, ends)
    return np.log(np.tan(np.pi / 2 * ((np.log(x) if transform == "both" else x) - low) / span))


def _back(y: Floats, transform: str | None, ends: Floats) -> Floats:
    with np.errstate(over="ignore"):
        if transform is None or transform == "log":
            return np.exp(y) - OFFSET if transform else y
        low, span = _range(transform, ends)
        x: Floats = low + span * 2 / np.pi * np.arctan(np.exp(y))
        return np.exp(x) if transform == "both" else x
