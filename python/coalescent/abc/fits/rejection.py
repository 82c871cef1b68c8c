"""Which statistics are compared, which rows are accepted, and whether the table covers the observation."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import number_between, truth, whole_number
from coalescent._util.digits import significant
from coalescent._util.wording import listed
from coalescent.abc.fits.neighbours import (
    MARGIN,
    TIE,
    Near,
    OutsideError,
    Space,
    refuse_outside,
    robust_scale,
)
from coalescent.abc.models.observed import Observed
from coalescent.abc.tables.table import Table
from coalescent.errors import InputError
from coalescent.samples.sample import Sample

DEFAULT_ACCEPT = 1000
ADVICE = (
    "Check the data and the model, or widen the priors; extrapolate=True (--extrapolate) goes on regardless"
)


class Target(NamedTuple):
    """Holds the statistics to compare, their observed values, and notes on them."""

    names: list[str]
    values: Floats
    notes: list[str]

    @property
    def by_name(self) -> dict[str, float]:
        return dict(zip(self.names, self.values.tolist(), strict=True))


class Accepted(NamedTuple):
    """Holds the rows for a user's observation, and whether that lies far outside the table."""

    near: Near
    is_outside: bool
    notes: list[str]


def target_of(table: Table, observed: Any, statistics: Sequence[str] | None) -> Target:
    sources = observed if isinstance(observed, list | tuple) and observed else [observed]
    if all(isinstance(each, str | os.PathLike | Sample) for each in sources):
        observed = table.summarise(observed)
    chosen = None if statistics is None else table.select(statistics)
    try:
        if hasattr(observed, "keys"):
            values = {name: float(value) for name, value in dict(observed).items()}
        else:
            numbers = np.ravel(np.asarray(observed, float)).tolist()
            order = chosen if chosen and len(chosen) == len(numbers) else table.statistics
            values = dict(zip(order, numbers, strict=True))
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"the observation must give a number for each of {listed(chosen or table.statistics, 30)}"
        ) from None
    if chosen is None and (unknown := [name for name in values if name not in table.statistics]):
        raise InputError(
            f"the table has no statistic {listed(unknown)}; it has {listed(table.statistics, 30)}"
        )
    absent = [name for name in chosen or table.statistics if not math.isfinite(values.get(name, math.nan))]
    if absent and (chosen or absent == table.statistics):
        raise InputError(
            f"the observation has no value for {listed(absent)}, as when ancestral states are unknown"
        )
    names = chosen or [name for name in table.statistics if name not in absent]
    notes = list(observed.notes) if isinstance(observed, Observed) else []
    if absent:
        notes.append(f"left out {listed(absent)}, for which the observation has no value")
    return Target(names, np.array([values[name] for name in names]), notes)


def space_of(table: Table, names: Sequence[str], model: int | None) -> Space:
    """Returns the rows of one model, or of all."""
    models = range(len(table.models)) if model is None else [model]
    columns = [table.statistics.index(name) for name in names]
    pilot = np.concatenate([table.pilot(each).statistics[:, columns] for each in models])
    size = sum(table.counts[table.models[each]] for each in models)
    return Space(
        partial(table.blocks, model), size, columns, pilot, *robust_scale(pilot), mixed=model is None
    )


def number_accepted(size: int, tolerance: float | None, accept: int | None) -> int:
    if tolerance is not None and accept is not None:
        raise InputError("give a tolerance or a number to accept, not both")
    if accept is not None:
        return whole_number("the number to accept", accept, 1, size)
    if tolerance is not None:
        share = number_between("the tolerance", tolerance, 1e-30, 1)
        return max(1, math.ceil(round(share * size, 6)))
    return min(DEFAULT_ACCEPT, math.ceil(size / 20))


def accepted(space: Space, target: Target, count: int, extrapolate: bool) -> Accepted:
    truth("extrapolate", extrapolate)
    if (np.abs(target.values - space.centre) > 1e100 * space.scale).any():
        raise InputError("the observation is far outside the table")
    near = next(space.nearest(target.values[None], count))
    if not len(near.distances):
        raise InputError(
            f"no simulation has values for all of {listed(target.names)}; choose other statistics"
        )
    notes, is_outside = [], False
    try:
        if near.distances.min() > MARGIN:
            _require_covered(space, target.names, target.values, float(near.distances.min()))
    except OutsideError as error:
        if not extrapolate:
            raise
        is_outside = True
        notes.append(f"{str(error).removesuffix(ADVICE)}The result is an extrapolation, and is unreliable")
    if len(near.distances) < 100:
        notes.append(f"only {len(near.distances)} rows were accepted, so the result is rough; simulate more")
    if undefined := np.mean(~np.isfinite(space.pilot).all(axis=1)):
        notes.append(
            f"about {significant(100 * undefined, 2)}% of rows have undefined statistics, and cannot be "
            "accepted"
        )
    return Accepted(near, is_outside, notes)


def _require_covered(space: Space, names: Sequence[str], target: Floats, gap: float) -> None:
    low, high = np.full(len(names), np.inf), np.full(len(names), -np.inf)
    for block in space.blocks():
        values = block.statistics[:, space.columns]
        low, high = np.fmin(low, np.fmin.reduce(values)), np.fmax(high, np.fmax.reduce(values))
    refuse_outside(names, target, low, high, space.scale, ADVICE)
    if gap <= 1:
        return
    # Each statistic may be usual and their combination not. The loneliest of some rows sets the standard.
    rows = space.pilot[np.isfinite(space.pilot).all(axis=1)]
    rows = rows[np.lexsort(rows.T)][np.linspace(0, len(rows) - 1, 256).astype(int)]
    usual = max((near.distances.max() for near in space.nearest(rows, 2)), default=0)
    if gap > 2 * usual:
        raise OutsideError(
            "the observation is far outside the table: no simulation combines such statistics (the nearest "
            f"is at distance {significant(gap)}, where simulations are within {significant(usual)} of "
            f"another). {ADVICE}"
        )


def kernel_weights(distances: Floats) -> Floats:
    """Returns Epanechnikov's weights, with a bandwidth so widened that rows tied at the edge still count."""
    edge = distances.max()
    if edge <= 1e-12:
        return np.ones(len(distances))
    weights: Floats = 1 - (distances / (edge * (1 + np.mean(distances >= edge * (1 - TIE))))) ** 2
    return weights


def one_of(name: str, value: object, choices: Sequence[str] | Mapping[str, Any]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listed(list(choices))}, not {value!r}")
