"""Turns a demes model into an ``ms`` command."""

import os
from collections.abc import Mapping
from typing import Any

from coalescent._util.checks import positive_number, whole_number
from coalescent._util.extras import require
from coalescent._util.wording import listed
from coalescent.errors import InputError

# Recombination may fall anywhere along the locus.
SITES = 10**9


def load_graph(model: object) -> Any:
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


def deme_samples(graph: Any, samples: Mapping[str, int] | None, mutation_rate: object) -> list[int]:
    """The sample size in each deme."""
    names = [deme.name for deme in graph.demes]
    if not isinstance(samples, Mapping) or mutation_rate is None:
        raise InputError("a demes model needs samples, such as {'A': 10}, and a mutation_rate")
    if unknown := [name for name in samples if name not in names]:
        raise InputError(f"the model has no deme {listed(unknown)}; it has {listed(names)}")
    sizes = [whole_number(f"the sample from {name}", samples.get(name, 0), 0) for name in names]
    if ended := [
        deme.name for deme, size in zip(graph.demes, sizes, strict=True) if size and deme.end_time > 0
    ]:
        raise InputError(f"samples come from the present, when {listed(ended)} no longer exists")
    return sizes


def demes_to_ms(
    model: object, samples: Mapping[str, int] | None, mutation_rate: float | None, recombination_rate: float
) -> tuple[str, list[str]]:
    """The command, less the number of replicates, and the names of its demes. Rates are per locus per
    generation.
    """
    graph = load_graph(model)
    names = [deme.name for deme in graph.demes]
    sizes = deme_samples(graph, samples, mutation_rate)
    unit = graph.demes[0].epochs[-1].end_size
    try:
        flags = require("demes", "demes").to_ms(graph, N0=unit, samples=sizes)
    except ValueError as error:
        raise InputError(f"the model cannot be simulated: {error}") from None
    flags += f" -t {4 * unit * positive_number('the mutation rate', mutation_rate)!r}"
    if recombination_rate:
        flags += f" -r {4 * unit * positive_number('the recombination rate', recombination_rate)!r} {SITES}"
    return f"{sum(sizes)} {flags}", names
