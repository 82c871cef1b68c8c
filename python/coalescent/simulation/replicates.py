"""Simulated samples and their statistics."""

import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.checks import number_between, resolve_seed, resolve_threads, whole_number
from coalescent._util.memory import allowance
from coalescent._util.progress import progress_bar
from coalescent._util.wording import listed
from coalescent.alignments.alignment import Rows, align
from coalescent.errors import InputError
from coalescent.models.demes_template import SITES, convert, is_ms_line
from coalescent.models.demography import Demography, ExponentialGrowth, Populations, Skyline
from coalescent.models.expressions import check_requirements, evaluate, name_blanks
from coalescent.models.model import Model, Mutation
from coalescent.models.ms_command import MsCommand
from coalescent.models.sampling import Samples, SamplingTimes, sample_sizes, times_by_deme
from coalescent.samples.sample import Sample
from coalescent.simulation.statistics import DEFAULT_STATISTICS, choose

if TYPE_CHECKING:
    import demes

# Values that are made in one call to the core.
BATCH_CELLS = 2**18


class Ages(NamedTuple):
    """Holds each sequence's sampling time, once or for each replicate. An undated sample has none."""

    times: list[Floats]
    unit: str


def simulate(
    model: "str | Model | Demography | demes.Graph | os.PathLike[str]",
    num_replicates: int | None = None,
    *,
    parameters: Mapping[str, ArrayLike] | None = None,
    samples: Samples | None = None,
    sampling_times: SamplingTimes | None = None,
    theta: float | None = None,
    rho: float | None = None,
    mutation_rate: float | None = None,
    recombination_rate: float = 0.0,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> "Simulation":
    """Returns independent replicates of a model. They are computed when they are asked for.

    Parameters
    ----------
    model
        An ``ms`` command line such as ``"10 -t 5"``, in which any number may be a ``{name}``; a `Demography`
        or a `Model`; or a demes model, as a ``demes.Graph`` or the path of its YAML file.
    num_replicates
        By default that of the command line, or the length of the ``parameters``, or 1.
    parameters
        For each name, a number or an array with a value for each replicate.
    samples
        Unless the model is an ``ms`` line, the sequences from each deme: a number, a list, or a dictionary.
    sampling_times
        How long ago each sequence was sampled, deme after deme; or a dictionary with a time, or a list of
        them, for each deme. The unit is that of a demes model, and otherwise 4N generations.
    theta, rho
        For a `Demography` or a `Model`: 4Nμ and 4Nr for the whole locus.
    mutation_rate, recombination_rate
        For a demes model: the rates for the whole locus per generation.
    random_seed, num_threads
        By default the command's ``-seeds`` or a fresh seed, and every core. A replicate depends on the seed
        and its index alone.
    """
    values = _checked_parameters({} if parameters is None else parameters)
    is_scaled = isinstance(model, Model | Demography)
    if not is_scaled and (theta is not None or rho is not None):
        raise InputError("theta and rho are for a Demography; other models have their own rates")
    if is_scaled or is_ms_line(model):
        if mutation_rate is not None or not np.array_equal(recombination_rate, 0):
            raise InputError("rates per generation are for a demes model; other models take θ and ρ")
        if not is_scaled and samples is not None:
            raise InputError("samples are for a demes model or a Demography; an ms command has its own")
        line, names = _scaled_line(model, samples, theta, rho) if is_scaled else (str(model), None)
        command = _dated(MsCommand.parse(line.split()), names, sampling_times)
        ages = Ages(_flagged_times(command, values), "units of 4N generations")
    else:
        example = {name: column[:1] for name, column in values.items()}
        template = convert(model, example, samples, sampling_times, mutation_rate, recombination_rate)
        (line, blanks), names = name_blanks(template.line), template.demes
        count = max(map(len, values.values()), default=1)
        check_requirements(template.requirements, values, count)
        command = MsCommand.parse(line.split())
        ages = Ages([evaluate(text, values, count) for text in template.sampling_times], template.time_unit)
        values = {name: evaluate(text, values, count) for name, text in blanks.items()}
    return Simulation(command, num_replicates, values, names, ages, random_seed, num_threads)


def _checked_parameters(parameters: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    if not isinstance(parameters, Mapping):
        raise InputError("parameters map names to values, as in {'theta': [1, 5]}")
    try:
        values = {name: np.array(given, float, ndmin=1) for name, given in parameters.items()}
        if len(np.broadcast_shapes(*(column.shape for column in values.values()))) <= 1:
            return values
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError("each parameter needs one number, or one for each replicate")


def _scaled_line(
    model: Any, samples: Samples | None, theta: float | None, rho: float | None
) -> tuple[str, Sequence[str]]:
    """Returns the ``ms`` line of a `Model` or a `Demography`, and the names of its demes."""
    if isinstance(model, Model):
        if model.fit_growth or model.mutation == Mutation.HKY:
            raise InputError("the simulator needs a known history and infinite sites; give a demography")
        model = model.demography
    names: Sequence[str] = ["1"]
    if isinstance(model, Populations):
        names = model.names or [str(place + 1) for place in range(len(model.sizes))]
    sizes = sample_sizes(samples, names)
    words = [sum(sizes), "-t", number_between("theta", theta, 1e-30, 1e30)]
    if rho is not None:
        words += ["-r", number_between("rho", rho, 0, 1e9), SITES]
    match model:
        case ExponentialGrowth(rate):
            words += ["-G", rate]
        case Skyline(times, levels):
            for time, level in zip(times, levels, strict=True):
                words += ["-eN", time, level]
        case Populations(levels, migration):
            words += ["-I", len(sizes), *sizes, "-ma", *(rate for row in migration for rate in row)]
            for deme, level in enumerate(levels, 1):
                words += ["-n", deme, level]
    return " ".join(map(str, words)), names


def _dated(command: MsCommand, names: Sequence[str] | None, times: SamplingTimes | None) -> MsCommand:
    if times is None:
        return command
    if "-times" in command.flags:
        raise InputError("give either sampling_times or the flag -times, not both")
    sizes = fixed_simulator(command, 0)[1]
    names = names or [str(place + 1) for place in range(len(sizes))]
    by_deme = times_by_deme(times, dict(zip(names, sizes, strict=True)), {})
    words = [str(number_between("a sampling time", t, 0, 1e30)) for own in by_deme.values() for t in own]
    return command._replace(flags=[*command.flags, "-times", *words])


def _flagged_times(command: MsCommand, values: Mapping[str, Floats]) -> list[Floats]:
    if "-times" not in command.flags:
        return []
    # Making the simulator checks the words. A name without a value is refused later, with the others.
    fixed_simulator(command, 0)
    words = command.flags[command.flags.index("-times") + 1 :][: command.sample_size]
    return [
        values.get(word[1:-1], np.zeros(1)) if word[0] == "{" else np.array([float(word)]) for word in words
    ]


class Simulation:
    """Holds replicates. Index or iterate it for each `Sample`, or ask for the `statistics` of them all."""

    def __init__(
        self,
        command: MsCommand,
        count: int | None,
        parameters: Mapping[str, Floats],
        deme_names: Sequence[str] | None,
        ages: Ages,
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
                f"the model's parameters are {listed(names) or 'none'}, but values were given for "
                f"{listed(list(parameters)) or 'none'}"
            )
        if count is None:
            count = command.replicates
        if count is None:
            count = max(map(len, parameters.values()), default=1)
        self._count = whole_number("the number of replicates", count, 0, 10**15)
        if any(len(column) not in (1, self._count) for column in parameters.values()):
            raise InputError("each parameter needs one number, or one for each replicate")
        self._values = [np.broadcast_to(parameters[name], self._count) for name in names]
        self._ages = ages._replace(times=[np.broadcast_to(column, self._count) for column in ages.times])

    def __len__(self) -> int:
        return self._count

    def _parameters(self, start: int, stop: int) -> Floats:
        return np.column_stack(
            [np.empty((stop - start, 0)), *(column[start:stop] for column in self._values)]
        )

    def _make(self, start: int, stop: int) -> list[Sample]:
        made = self._simulator.sequences(start, self._parameters(start, stop).tolist(), self._threads)
        populations = self._populations.tolist() if len(self._samples) > 1 else None
        samples = []
        for index, (cells, positions) in enumerate(made, start):
            dates = [f"{float(column[index])!r} bp" for column in self._ages.times] or None
            rows = Rows(
                cells, positions=positions, populations=populations, dates=dates, date_unit=self._ages.unit
            )
            samples.append(Sample._from_alignment(align(rows), None, {}))
        return samples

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
        """Returns an array over the replicates for each column of those statistics. No sequence is made."""
        chosen = choose(self._samples, checked_kinds(kinds))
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
    """Returns the simulator and each deme's sample size. The command must fix those, and have mutations."""
    if "tbs" in command.flags:
        raise InputError("in Python, write a parameter as {name} rather than tbs")
    simulator = _core.Simulator(command.sample_size, command.flags, seed, family)
    if not {"-t", "-s"}.intersection(command.flags):
        raise InputError("the model has no mutations; give -t or -s")
    if np.isnan(simulator.samples).any():
        raise InputError("the sample sizes in -I cannot be parameters")
    return simulator, [int(size) for size in simulator.samples]


def checked_kinds(kinds: str | Sequence[str]) -> list[str]:
    """Returns the kinds of statistic as a list without repeats."""
    names = [kinds] if isinstance(kinds, str) or not np.iterable(kinds) else list(kinds)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"statistics are a list of names, such as ['pi', 'ss'], not {kinds!r}")
    return list(dict.fromkeys(map(str, names)))
