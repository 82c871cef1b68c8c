"""A model: how data arise, and the prior of its parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from coalescent._util.checks import whole_number
from coalescent.abc.fits.posterior import Posterior
from coalescent.abc.models.prior import Prior, stream
from coalescent.abc.models.simulators import Function, MsLoci
from coalescent.errors import InputError
from coalescent.models.demes_template import convert
from coalescent.simulation.statistics import DEFAULT_STATISTICS


class Model:
    """A simulator with priors.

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
    samples, mutation_rate, recombination_rate
        For a demes model, as in `coalescent.simulate`. A rate may be an expression.
    """

    def __init__(
        self,
        simulator: Any,
        priors: Mapping[str, Any] | Posterior | None = None,
        *,
        derived: Mapping[str, str | float] | None = None,
        constraints: str | Sequence[str] = (),
        loci: int = 1,
        samples: Mapping[str, int] | None = None,
        mutation_rate: float | str | None = None,
        recombination_rate: float | str = 0.0,
    ) -> None:
        constraints = [constraints] if isinstance(constraints, str) else constraints
        self.prior = Prior({} if priors is None else priors, derived or {}, constraints)
        example = self.prior.support.named(self.prior.draw(stream(0), 1))
        loci, kinds = whole_number("the number of loci", loci, 1, 10**6), list(DEFAULT_STATISTICS)
        is_line = isinstance(simulator, str) and not (
            simulator.endswith((".yaml", ".yml", ".json")) or "demes:" in simulator
        )
        self.simulator: MsLoci | Function
        if not (is_line or callable(simulator) or isinstance(simulator, list | tuple)):
            line, demes, requirements = convert(
                simulator, example, samples, mutation_rate, recombination_rate
            )
            self.simulator = MsLoci([line] * loci, kinds, demes, requirements)
        elif samples is not None or mutation_rate is not None or recombination_rate:
            raise InputError("samples and rates are for a demes model; other models have their own")
        elif callable(simulator):
            if loci > 1:
                raise InputError("a function summarises its own loci; leave out loci=")
            self.simulator = Function(simulator, None)
        else:
            lines = [simulator] if is_line else list(simulator)
            if not lines or not all(isinstance(line, str) for line in lines):
                raise InputError("give one ms line for each locus")
            self.simulator = MsLoci([" ".join(line.split()) for line in lines] * loci, kinds, None, [])
            if {"-seeds", "-seed", "-f"}.intersection(" ".join(lines).split()):
                raise InputError(
                    "a model's line takes no -seeds or -f; give the seed to the run, and flags in full"
                )
        if isinstance(self.simulator, MsLoci):
            # Mistakes in the line show now rather than on a cluster.
            first = replace(self.simulator, lines=list(dict.fromkeys(self.simulator.lines)), kinds=["ss"])
            first.run(self.prior.support, self.prior.draw(stream(0), 1)[:0], 0, 0, 0, 1)

    @property
    def parameters(self) -> list[str]:
        return self.prior.support.names

    def summarised_by(self, kinds: str | Sequence[str] | None) -> MsLoci | Function:
        if kinds is None:
            return self.simulator
        return replace(
            self.simulator, kinds=[kinds] if isinstance(kinds, str) else list(dict.fromkeys(kinds))
        )
