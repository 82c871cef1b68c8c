"""Turns a demes model, which may have blanks, into one ``ms`` line, so that no draw passes through Python."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from coalescent._util.arrays import Floats
from coalescent._util.checks import number_between
from coalescent._util.extras import require
from coalescent._util.files import read_text
from coalescent.errors import InputError
from coalescent.models.demes_graph import check_epochs, load_graph
from coalescent.models.expressions import BLANK, evaluate
from coalescent.models.sampling import Samples, SamplingTimes, sample_sizes, times_by_deme

# Recombination may fall anywhere along the locus.
SITES = 10**9


class Template(NamedTuple):
    """Holds the line, its demes, what every draw must satisfy, and any sampling times with their unit."""

    line: str
    demes: list[str]
    requirements: list[str]
    sampling_times: list[str]
    time_unit: str


def is_ms_line(model: object) -> bool:
    """Tells an ``ms`` line from the path or the text of a demes model."""
    return isinstance(model, str) and not (model.endswith((".yaml", ".yml", ".json")) or "demes:" in model)


def convert(
    model: Any,
    example: Mapping[str, Floats],
    samples: Samples | None,
    sampling_times: SamplingTimes | None,
    mutation_rate: float | str | None,
    recombination_rate: float | str,
) -> Template:
    """Converts a graph, a path or YAML text. Rates are per locus per generation.

    demes fills in what the file leaves implicit, for one ``example`` draw whose values identify the blanks.
    """
    writer = _Writer(*_resolve(model, example))
    sizes = sample_sizes(samples, list(writer.number))
    if mutation_rate is None:
        raise InputError("a demes model needs a mutation_rate, for the whole locus per generation")
    flags = [f"{sum(sizes)} -t {_rate('the mutation rate', mutation_rate)}"]
    if isinstance(recombination_rate, str) or not np.array_equal(recombination_rate, 0):
        flags.append(f"-r {_rate('the recombination rate', recombination_rate)} {SITES}")
    if len(sizes) > 1:
        flags.append(f"-I {len(sizes)} {' '.join(map(str, sizes))}")
    flags += writer.epochs() + writer.migrations() + writer.moves()
    if times := writer.sampling_times(sizes, sampling_times):
        flags += ["-times", *(f"{{{writer.time(time)}}}" for time in times)]
    requirements = list(dict.fromkeys(writer.requirements))
    return Template(" ".join(flags), list(writer.number), requirements, times, writer.graph.time_units)


def _rate(name: str, rate: float | str) -> str:
    if not isinstance(rate, str):
        number_between(name, rate, 1e-30, 1e30)
    return f"{{4 * ({str(rate).strip('{}')})}}"


def _resolve(model: Any, example: Mapping[str, Floats]) -> tuple[Any, dict[float, str]]:
    """Returns the graph of the example draw, and the expression behind each value that filled a blank."""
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

    if not isinstance(model, str | os.PathLike):
        return load_graph(model), blanks
    is_text = isinstance(model, str) and "demes:" in model
    demes = require("demes", "demes")
    try:
        text = str(model) if is_text else read_text(model)
        if example:
            text = BLANK.sub(fill, re.sub(r"(?m)(^|\s)#.*", "", text))
        return demes.loads(text), blanks
    # Between them, demes and its YAML parser raise half a dozen unrelated types.
    except Exception as error:
        when = "with a draw of its parameters, " if blanks else ""
        raise InputError(f"{when}{'this' if is_text else model} is not a demes model: {error}") from None


class _Writer:
    """Writes a graph's flags. With N0 = 1, sizes stay as they are and the unit of time is 4 generations."""

    def __init__(self, graph: Any, blanks: dict[float, str]) -> None:
        self.graph, self.blanks = graph, blanks
        self.number = {deme.name: place for place, deme in enumerate(graph.demes, 1)}
        self.requirements: list[str] = []

    def term(self, value: float | str) -> str:
        return value if isinstance(value, str) else self.blanks.get(value, repr(float(value)))

    def time(self, value: float | str) -> str:
        return f"{self.term(value)} / (4 * {self.term(self.graph.generation_time or 1)})"

    def in_order(self, *times: float | str) -> None:
        finite = [value for value in times if value != math.inf]
        if len(finite) > 1 and any(isinstance(value, str) or value in self.blanks for value in finite):
            self.requirements.append(" <= ".join(map(self.term, finite)))

    def within(self, name: str, *times: float | str) -> None:
        self.in_order(self.graph[name].end_time, *times, self.graph[name].start_time)

    def epochs(self) -> list[str]:
        flags = []
        for deme in self.graph.demes:
            check_epochs(deme)
            for epoch in deme.epochs:
                self.in_order(epoch.end_time, epoch.start_time)
                when = f"{{{self.time(epoch.end_time)}}} {self.number[deme.name]}"
                flags.append(f"-en {when} {{{self.term(epoch.end_size)}}}")
                if epoch.start_size != epoch.end_size:
                    span = f"{self.time(epoch.start_time)} - {self.time(epoch.end_time)}"
                    ratio = f"{self.term(epoch.end_size)} / {self.term(epoch.start_size)}"
                    flags.append(f"-eg {when} {{log({ratio}) / ({span})}}")
        return flags

    def migrations(self) -> list[str]:
        stops, starts = [], []
        for flow in self.graph.migrations:
            demes = self.graph[flow.source], self.graph[flow.dest]
            # By default a flow lasts while both demes exist, and which of them limits it may vary by draw.
            end = self._limit(flow.end_time, "max", [deme.end_time for deme in demes])
            start = self._limit(flow.start_time, "min", [deme.start_time for deme in demes])
            for deme in demes:
                self.within(deme.name, end, start)
            pair = f"{self.number[flow.dest]} {self.number[flow.source]}"
            starts.append(f"-em {{{self.time(end)}}} {pair} {{4 * {self.term(flow.rate)}}}")
            # The start of either deme also stops the flow, since -ej empties that deme and closes it.
            if math.isfinite(flow.start_time):
                stops.append(f"-em {{{self.time(flow.start_time)}}} {pair} 0")
        # Events at one time act in this order, so a rate stops before the next one starts.
        return stops + starts

    def _limit(self, time: float, function: str, limits: list[float]) -> float | str:
        can_cross = len({*limits} - {0, math.inf}) == 2 and any(limit in self.blanks for limit in limits)
        return f"{function}({', '.join(map(self.term, limits))})" if can_cross and time in limits else time

    def moves(self) -> list[str]:
        """Returns the flags of pulses, and of each deme's descent from its ancestors."""
        graph, flags = self.graph, []
        events = [
            (each.time, each.dest, each.sources, each.proportions, False) for each in graph.pulses[::-1]
        ]
        events += [
            (each.start_time, each.name, each.ancestors, each.proportions, True) for each in graph.demes[::-1]
        ]
        # Each move is a time, the deme left, the deme entered, and the share that stays behind, if any does.
        moves: list[tuple[str, int, int, str | None]] = []
        for moment, name, sources, shares, empties in events:
            left = "1"
            for source, share in zip(sources, shares, strict=True):
                self.within(source, moment)
                stays: str | None = f"1 - {self.term(share)} / ({left})"
                if source == sources[-1] and empties:
                    stays = None
                elif source == sources[-1] and len(sources) > 1 and math.isclose(sum(shares), 1):
                    # Rounding could make this share negative.
                    stays = f"max(0, {stays})"
                moves.append((self.time(moment), self.number[name], self.number[source], stays))
                left += f" - {self.term(share)}"
            if not empties:
                self.within(name, moment)
        splits = [(place, move[0]) for place, move in enumerate(moves) if move[3]]
        for place, (when, origin, target, stays) in enumerate(moves):
            if stays is None:
                flags.append(f"-ej {{{when}}} {origin} {target} -en {{{when}}} {origin} 1")
                continue
            # ms numbers the demes that -es makes in order of time, which may differ between draws.
            earlier = [f"({other} {'<=' if i < place else '<'} {when})" for i, other in splits if i != place]
            new = " + ".join([str(len(self.number) + 1), *earlier])
            flags.append(f"-es {{{when}}} {origin} {{{stays}}} -ej {{{when}}} {{{new}}} {target}")
        return flags

    def sampling_times(self, sizes: list[int], given: SamplingTimes | None) -> list[str]:
        """Returns each sequence's time, or none if all are 0. By default a deme is sampled at its end."""
        ends = {deme.name: deme.end_time for deme in self.graph.demes}
        times: list[float | str] = []
        for name, own in times_by_deme(given, dict(zip(ends, sizes, strict=True)), ends).items():
            for time in own:
                deme = self.graph[name]
                if isinstance(time, str):
                    time = f"({time.strip('{}')})"
                elif not {deme.start_time, deme.end_time} & self.blanks.keys():
                    latest = min(math.nextafter(deme.start_time, 0), 1e30)
                    number_between(f"a sampling time in deme {name}", time, deme.end_time, latest)
                else:
                    number_between("a sampling time", time, 0, 1e30)
                if time != deme.end_time:
                    self.within(name, time)
                times.append(time)
        return list(map(self.term, times)) if any(times) else []
