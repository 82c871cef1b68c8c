"""Turns a demes model with blanks into one ``ms`` line with blanks, so that no draw passes through Python."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.extras import require
from coalescent._util.files import read_text
from coalescent.errors import InputError
from coalescent.models.demes_graph import SITES, deme_samples, load_graph
from coalescent.models.expressions import BLANK, evaluate


class Template(NamedTuple):
    line: str
    demes: list[str]
    # What every draw must satisfy to be a valid demes model.
    requirements: list[str]


def convert(
    model: Any,
    example: Mapping[str, Floats],
    samples: Mapping[str, int] | None,
    mutation_rate: float | str | None,
    recombination_rate: float | str,
) -> Template:
    """demes fills in what the file leaves implicit, for one example draw whose values identify the blanks."""
    blanks: dict[float, str] = {}
    # A nudge keeps a whole-numbered draw from being mistaken for a number written in the file.
    nudged = {
        name: x * (1 + 1e-9 * math.sqrt(i + 2)) + 1e-30 * (i + 1)
        for i, (name, x) in enumerate(example.items())
    }

    def fill(blank: re.Match[str]) -> str:
        value = float(evaluate(blank[1], nudged, 1)[0])
        blanks[value] = f"({blank[1].strip()})"
        return np.format_float_scientific(value, trim="0")

    if isinstance(model, str | os.PathLike):
        text = model if isinstance(model, str) and "\n" in model else read_text(model)
        filled = BLANK.sub(fill, re.sub(r"(?m)(^|\s)#.*", "", text))
        demes = require("demes", "demes")
        try:
            model = demes.loads(filled)
        # Between them, demes and its YAML parser raise half a dozen unrelated types.
        except Exception as error:
            raise InputError(f"with a draw from the prior, this is not a demes model: {error}") from None
    graph = load_graph(model)
    sizes = deme_samples(graph, samples, mutation_rate)
    number = {deme.name: place for place, deme in enumerate(graph.demes, 1)}
    flags = [f"{sum(sizes)} -t {{4 * ({str(mutation_rate).strip('{}')})}}"]
    if recombination_rate:
        flags.append(f"-r {{4 * ({str(recombination_rate).strip('{}')})}} {SITES}")
    if len(sizes) > 1:
        flags.append(f"-I {len(sizes)} {' '.join(map(str, sizes))}")
    requirements: list[str] = []

    def term(value: float) -> str:
        return blanks.get(value, repr(float(value)))

    # With N0 = 1, sizes stay as they are and time is in units of four generations.
    def time(value: float) -> str:
        return f"{term(value)} / (4 * {term(graph.generation_time or 1)})"

    def in_order(*times: float) -> None:
        finite = [value for value in times if math.isfinite(value)]
        if len(finite) > 1 and any(value in blanks for value in finite):
            requirements.append(" <= ".join(map(term, finite)))

    def within(name: str, *times: float) -> None:
        in_order(graph[name].end_time, *times, graph[name].start_time)

    for deme in graph.demes:
        for epoch in deme.epochs:
            if (
                epoch.selfing_rate
                or epoch.cloning_rate
                or epoch.size_function not in ("constant", "exponential")
            ):
                raise InputError(f"deme {deme.name} has selfing, cloning or linear growth, which ms lacks")
            in_order(epoch.end_time, epoch.start_time)
            when = f"{{{time(epoch.end_time)}}} {number[deme.name]}"
            flags.append(f"-en {when} {{{term(epoch.end_size)}}}")
            if epoch.start_size != epoch.end_size:
                span = f"{time(epoch.start_time)} - {time(epoch.end_time)}"
                flags.append(
                    f"-eg {when} {{log({term(epoch.end_size)} / {term(epoch.start_size)}) / ({span})}}"
                )
    # Events at one time act in this order, so a rate stops before the next one starts.
    stops, starts = [], []
    for flow in graph.migrations:
        within(flow.source, flow.end_time, flow.start_time)
        within(flow.dest, flow.end_time, flow.start_time)
        pair = f"{number[flow.dest]} {number[flow.source]}"
        starts.append(f"-em {{{time(flow.end_time)}}} {pair} {{4 * {term(flow.rate)}}}")
        if math.isfinite(flow.start_time):
            stops.append(f"-em {{{time(flow.start_time)}}} {pair} 0")
    flags += stops + starts

    # Each move is a time, the deme left, the deme entered, and the share that stays behind, if any does.
    moves: list[tuple[str, int, int, str | None]] = []
    events = [
        (pulse.time, pulse.dest, pulse.sources, pulse.proportions, False) for pulse in graph.pulses[::-1]
    ]
    events += [
        (deme.start_time, deme.name, deme.ancestors, deme.proportions, True) for deme in graph.demes[::-1]
    ]
    for moment, name, sources, shares, empties in events:
        left = "1"
        for source, share in zip(sources, shares, strict=True):
            within(source, moment)
            stays = None if empties and source == sources[-1] else f"1 - {term(share)} / ({left})"
            moves.append((time(moment), number[name], number[source], stays))
            left += f" - {term(share)}"
        if not empties:
            within(name, moment)
    splits = [(place, move[0]) for place, move in enumerate(moves) if move[3]]
    for place, (when, origin, target, stays) in enumerate(moves):
        if stays is None:
            flags.append(f"-ej {{{when}}} {origin} {target} -en {{{when}}} {origin} 1")
            continue
        # ms numbers the demes that -es makes in order of time, which may differ between draws.
        earlier = [f"({other} {'<=' if i < place else '<'} {when})" for i, other in splits if i != place]
        new = " + ".join([str(len(sizes) + 1), *earlier])
        flags.append(f"-es {{{when}}} {origin} {{{stays}}} -ej {{{when}}} {{{new}}} {target}")
    return Template(" ".join(flags), list(number), list(dict.fromkeys(requirements)))
