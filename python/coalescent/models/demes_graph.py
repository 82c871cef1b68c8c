"""Converts a `Demography` to and from a demes graph."""

import math
import os
from typing import Any, NamedTuple

import numpy as np

from coalescent._util.checks import number_between
from coalescent._util.extras import require
from coalescent._util.files import PathLike
from coalescent.errors import InputError
from coalescent.models.demography import ConstantSize, Demography, ExponentialGrowth, Populations, Skyline

# A demes model cannot grow for ever. Its growth starts so early that two lineages have passed this hazard of
# coalescing, and so are still apart with a chance of 4e-18.
CERTAIN_HAZARD = 40.0
# An epoch of exponential change becomes steps, over each of which the log of the size changes this much.
LOG_STEP = 0.02


class ScaledHistory(NamedTuple):
    """A history in the units of ``ms``, with the N and the years per generation that scale it."""

    demography: ConstantSize | ExponentialGrowth | Skyline
    population_size: float
    generation_time: float | None


def is_demes(model: object) -> bool:
    """Whether this is a path or a ``demes.Graph``, which is told without importing demes."""
    return isinstance(model, str | os.PathLike) or hasattr(model, "demes")


def load_graph(model: object) -> Any:
    """Returns a ``demes.Graph`` as it is, or reads one from a file."""
    demes = require("demes", "demes")
    if isinstance(model, demes.Graph):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"a model is an ms command line or a demes model, not a {type(model).__name__}")
    try:
        return demes.load(model)
    # Between them, demes and its YAML parser raise half a dozen unrelated types.
    except Exception as error:
        raise InputError(f"{os.fspath(model)} is not a demes model: {error}") from None


def check_epochs(deme: Any) -> None:
    for epoch in deme.epochs:
        if epoch.selfing_rate or epoch.cloning_rate or epoch.size_function not in ("constant", "exponential"):
            raise InputError(
                f"deme {deme.name} has selfing, cloning or linear growth, which are not modelled"
            )


def to_demes(demography: Demography, population_size: float, generation_time: float | None = None) -> Any:
    """Returns the ``demes.Graph`` of a history in which the N of θ = 4Nμ is ``population_size``.

    Its times are in generations, or in years if there is a ``generation_time``.
    """
    size = number_between("the population's size", population_size, 1e-30, 1e30)
    demes, unit = require("demes", "demes"), 4 * size
    builder = demes.Builder()
    if generation_time is not None:
        years = number_between("the generation time", generation_time, 1e-30, 1e30)
        builder, unit = demes.Builder(time_units="years", generation_time=years), unit * years
    match demography:
        case ConstantSize() | ExponentialGrowth(0):
            builder.add_deme("population", epochs=[{"start_size": size}])
        case ExponentialGrowth(rate):
            log_growth = math.log1p(CERTAIN_HAZARD * rate / 2)
            before = {"start_size": size * math.exp(-log_growth), "end_time": unit * log_growth / rate}
            builder.add_deme("population", epochs=[before, {"end_size": size}])
        case Skyline(times, sizes):
            epochs = [
                {"start_size": size * x, "end_time": unit * t} for t, x in zip(times, sizes, strict=True)
            ]
            builder.add_deme("population", epochs=epochs[::-1])
        case Populations():
            _add_populations(builder, demography, size)
        case _:
            raise InputError(f"expected a demography, such as a Skyline, not a {type(demography).__name__}")
    try:
        return builder.resolve()
    except ValueError as error:
        raise InputError(f"at a size of {size:g}, this is not a demes model: {error}") from None


def _add_populations(builder: Any, populations: Populations, size: float) -> None:
    names = labels = populations.names or [f"deme{place + 1}" for place in range(len(populations.sizes))]
    # A deme's name must be an identifier, so other labels go into the descriptions.
    if not all(label.isidentifier() for label in labels):
        names = [f"deme{place + 1}" for place in range(len(labels))]
    for name, label, relative in zip(names, labels, populations.sizes, strict=True):
        builder.add_deme(name, description=label, epochs=[{"start_size": size * relative}])
    for dest, row in zip(names, populations.migration, strict=True):
        for source, rate in zip(names, row, strict=True):
            if rate:
                builder.add_migration(source=source, dest=dest, rate=rate / (4 * size))


def from_demes(model: Any | PathLike) -> ScaledHistory:
    """Returns the history of a graph or file with one deme, scaled by that deme's latest size.

    Growth that lasts until all lineages have met becomes `ExponentialGrowth`. Other exponential epochs become
    steps of 2% in size, in each of which two lineages keep their exact chance of coalescing.
    """
    graph = load_graph(model)
    if len(graph.demes) != 1:
        raise InputError(f"the history of one population needs a model of one deme, not {len(graph.demes)}")
    check_epochs(deme := graph.demes[0])
    latest, size = deme.epochs[-1], float(deme.epochs[-1].end_size)
    unit = 4 * size * graph.generation_time
    years = float(graph.generation_time) if graph.time_units == "years" else None
    if latest.start_size < size:
        rate = math.log(size / latest.start_size) * unit / latest.time_span
        if 2 * (size / latest.start_size - 1) / rate > CERTAIN_HAZARD / 2:
            return ScaledHistory(ExponentialGrowth(rate), size, years)
    times, sizes = [], []
    for epoch in deme.epochs[::-1]:
        change = math.log(epoch.start_size / epoch.end_size)
        if change == 0:
            times.append(epoch.end_time)
            sizes.append(epoch.end_size)
            continue
        steps = math.ceil(abs(change) / LOG_STEP)
        shares, harmonic_mean = np.arange(steps) / steps, change / steps / -math.expm1(-change / steps)
        times.extend(epoch.end_time + shares * epoch.time_span)
        sizes.extend(epoch.end_size * np.exp(change * shares) * harmonic_mean)
    if set(sizes) == {size}:
        return ScaledHistory(ConstantSize(), size, years)
    return ScaledHistory(
        Skyline((np.array(times) - deme.end_time) / unit, np.array(sizes) / size), size, years
    )
