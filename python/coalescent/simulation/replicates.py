"""Simulated samples and their statistics."""

import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.checks import resolve_seed, resolve_threads, whole_number
from coalescent._util.memory import allowance
from coalescent._util.progress import progress_bar
from coalescent.errors import InputError
from coalescent.models.demes_graph import demes_to_ms
from coalescent.models.ms_command import MsCommand
from coalescent.samples.sample import Sample
from coalescent.simulation.statistics import DEFAULT_STATISTICS, choose

if TYPE_CHECKING:
    import demes

# Values that are made in one call to the core.
BATCH_CELLS = 2**18


def simulate(
    model: "str | demes.Graph | os.PathLike[str]",
    num_replicates: int | None = None,
    *,
    parameters: Mapping[str, ArrayLike] | None = None,
    samples: Mapping[str, int] | None = None,
    mutation_rate: float | None = None,
    recombination_rate: float = 0.0,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> "Simulation":
    """Independent replicates of a model. They are computed when they are asked for.

    Parameters
    ----------
    model
        An ``ms`` command line such as ``"10 -t 5"``, in which any number may be a ``{name}``; or a demes
        model, as a ``demes.Graph`` or the path of its YAML file.
    num_replicates
        By default that of the command line, or the length of the ``parameters``, or 1.
    parameters
        For each name, a number or an array with a value for each replicate.
    samples, mutation_rate, recombination_rate
        For a demes model: the sequences from each deme, and the rates for the whole locus per generation.
    random_seed, num_threads
        By default the command's ``-seeds`` or a fresh seed, and every core. A replicate depends on the seed
        and its index alone.
    """
    names = None
    if not isinstance(model, str) or model.endswith((".yaml", ".yml", ".json")):
        model, names = demes_to_ms(model, samples, mutation_rate, recombination_rate)
    elif samples is not None or mutation_rate is not None or recombination_rate:
        raise InputError("samples and rates are for a demes model; an ms command has its own")
    return Simulation(
        MsCommand.parse(model.split()), num_replicates, parameters or {}, names, random_seed, num_threads
    )


class Simulation:
    """Replicates: index or iterate it for each `Sample`, or ask for the `statistics` of them all."""

    def __init__(
        self,
        command: MsCommand,
        count: int | None,
        parameters: Mapping[str, ArrayLike],
        deme_names: Sequence[str] | None,
        random_seed: int | None,
        num_threads: int | None,
    ) -> None:
        self.random_seed = command.seed if random_seed is None else resolve_seed(random_seed)
        self._threads = resolve_threads(num_threads)
        self._simulator, self._samples = fixed_simulator(command, self.random_seed)
        self._populations = np.repeat(
            deme_names or np.arange(1, len(self._samples) + 1).astype(str), self._samples
        )
        names = self._simulator.parameters
        if set(parameters) != set(names):
            raise InputError(
                f"the model's parameters are {names}, but values were given for {list(parameters)}"
            )
        try:
            values = [np.array(parameters[name], float, ndmin=1) for name in names]
            count = next(
                (each for each in (count, command.replicates) if each is not None),
                max(map(len, values), default=1),
            )
            self._count = whole_number("the number of replicates", count, 0, 10**15)
            self._values = [np.broadcast_to(column, self._count) for column in values]
        except InputError:
            raise
        except (TypeError, ValueError):
            raise InputError("each parameter needs one number, or one for each replicate") from None

    def __len__(self) -> int:
        return self._count

    def _parameters(self, start: int, stop: int) -> Floats:
        return np.column_stack(
            [np.empty((stop - start, 0)), *(column[start:stop] for column in self._values)]
        )

    def _make(self, start: int, stop: int) -> list[Sample]:
        made = self._simulator.sequences(start, self._parameters(start, stop).tolist(), self._threads)
        populations = self._populations.tolist() if len(self._samples) > 1 else None
        return [Sample(rows, positions=positions, populations=populations) for rows, positions in made]

    def __getitem__(self, index: int) -> Sample:
        place = range(self._count)[operator.index(index)]
        return self._make(place, place + 1)[0]

    def __iter__(self) -> Iterator[Sample]:
        start, batch = 0, 1
        while start < self._count:
            made = self._make(start, min(start + batch, self._count))
            yield from made
            start += batch
            batch = min(2 * batch, max(self._threads, BATCH_CELLS // (made[0].n * (made[0].num_sites + 100))))

    def statistics(self, kinds: Sequence[str] = DEFAULT_STATISTICS) -> dict[str, Floats]:
        """An array over the replicates for each column of those statistics, made without sequences."""
        chosen = choose(self._samples, kinds)
        width = len(chosen.names)
        allowance(8.0 * width * self._count, 1e9, "the statistics", "simulate fewer replicates at a time")
        table, batch = (
            np.empty((width, self._count)),
            max(self._threads, BATCH_CELLS // (width + sum(self._samples))),
        )
        with progress_bar("simulating") as progress:
            for start in range(0, self._count, batch):
                stop = min(start + batch, self._count)
                table[:, start:stop] = self._simulator.statistics(
                    start, self._parameters(start, stop), chosen, self._threads
                ).T
                if progress:
                    progress(stop / self._count)
        return dict(zip(chosen.names, table, strict=True))


def fixed_simulator(command: MsCommand, seed: int, family: int = 0) -> tuple[_core.Simulator, list[int]]:
    """The simulator of a command whose samples have sites and a fixed size, and the size in each deme."""
    if "tbs" in command.flags:
        raise InputError("in Python, write a parameter as {name} rather than tbs")
    simulator = _core.Simulator(command.sample_size, command.flags, seed, family)
    if not {"-t", "-s"}.intersection(command.flags):
        raise InputError("the model has no mutations; give -t or -s")
    if np.isnan(simulator.samples).any():
        raise InputError("the sample sizes in -I cannot be parameters")
    return simulator, [int(size) for size in simulator.samples]
