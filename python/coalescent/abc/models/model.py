"""A model: how data arise, and the prior of its parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coalescent._util.checks import whole_number
from coalescent.abc.models.prior import Draws, Prior, stream
from coalescent.abc.models.simulators import Function, MsLoci
from coalescent.errors import InputError
from coalescent.models.demes_template import convert, is_ms_line
from coalescent.models.sampling import Samples, SamplingTimes
from coalescent.simulation.replicates import checked_kinds
from coalescent.simulation.statistics import DEFAULT_STATISTICS


class Model:
    """Joins a simulator to the priors of its parameters.

    Parameters
    ----------
    simulator
        An ``ms`` line in which any number may be a ``{name}`` or an ``{expression}``; a list of such lines,
        one for each locus; a demes model (a graph, a path or YAML text, the last two with such blanks); or a
        function that takes parameters by name, and ``rng``, and returns statistics or a `Sample`.
    priors
        For each name a distribution of ``scipy.stats`` (or its text), a fixed number, or an earlier
        `Posterior`. A `Posterior` alone stands for all of its parameters.
    derived
        Further parameters as expressions, such as ``{"T": "years / (4 * N * 25)"}``.
    constraints
        Conditions such as ``"T2 < T1"``. The prior is the part that meets them all.
    loci
        Independent copies of the locus that share each draw.
    samples, sampling_times, mutation_rate, recombination_rate
        For a demes model, as in `coalescent.simulate`. A time or a rate may be an expression.
    """

    def __init__(
        self,
        simulator: Any,
        priors: Mapping[str, Any] | Draws | None = None,
        *,
        derived: Mapping[str, str | float] | None = None,
        constraints: str | Sequence[str] = (),
        loci: int = 1,
        samples: Samples | None = None,
        sampling_times: SamplingTimes | None = None,
        mutation_rate: float | str | None = None,
        recombination_rate: float | str = 0.0,
    ) -> None:
        constraints = constraints if isinstance(constraints, list | tuple) else [str(constraints)]
        self.prior = Prior({} if priors is None else priors, {} if derived is None else derived, constraints)
        example = self.prior.draw(stream(0), 1)
        loci, kinds = whole_number("the number of loci", loci, 1, 10**6), list(DEFAULT_STATISTICS)
        self.simulator: MsLoci | Function
        if not (is_ms_line(simulator) or callable(simulator) or isinstance(simulator, list | tuple)):
            values = self.prior.support.named(example)
            template = convert(simulator, values, samples, sampling_times, mutation_rate, recombination_rate)
            self.simulator = MsLoci([template.line] * loci, kinds, template.demes, template.requirements)
        elif any(each is not None for each in (samples, sampling_times, mutation_rate)) or np.any(
            recombination_rate
        ):
            raise InputError("samples, their times and rates are for a demes model; others have their own")
        elif callable(simulator):
            if loci > 1:
                raise InputError("a function summarises its own loci; leave out loci=")
            self.simulator = Function(simulator, None)
        else:
            self.simulator = MsLoci(_checked_lines(simulator) * loci, kinds, None, [])
        if isinstance(self.simulator, MsLoci):
            # Mistakes in the line show now rather than on a cluster.
            first = replace(self.simulator, lines=list(dict.fromkeys(self.simulator.lines)), kinds=["ss"])
            first.run(self.prior.support, example[:0], 0, 0, 0, 1)

    @property
    def parameters(self) -> list[str]:
        return self.prior.support.names

    def summarised_by(self, kinds: str | Sequence[str] | None) -> MsLoci | Function:
        return self.simulator if kinds is None else replace(self.simulator, kinds=checked_kinds(kinds))


def _checked_lines(given: str | Sequence[str]) -> list[str]:
    lines = [given] if isinstance(given, str) else list(given)
    if not lines or not all(isinstance(line, str) for line in lines):
        raise InputError("give one ms line for each locus")
    if {"-seeds", "-seed", "-f"}.intersection(" ".join(lines).split()):
        raise InputError("a model's line takes no -seeds or -f; give the seed to the run, and flags in full")
    return [" ".join(line.split()) for line in lines]
