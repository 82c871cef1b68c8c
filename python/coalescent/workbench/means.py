"""Posterior means of a user's function of the genealogy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Flags, Floats, Integers
from coalescent._util.digits import with_error
from coalescent.engines.choice import Need, choose_engine
from coalescent.engines.methods import Method
from coalescent.engines.options import RunOptions
from coalescent.engines.processes.sampled import SampledProcess
from coalescent.errors import InputError
from coalescent.inference.assumptions import checked_model, model_figures, model_lines
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.inference.results import Result
from coalescent.models.demography import Demography
from coalescent.models.grids import checked_theta
from coalescent.models.process import Process
from coalescent.samples.alleles import AlleleCounts
from coalescent.samples.data import Data, checked_data
from coalescent.samples.limits import past_limit


@dataclass(frozen=True, eq=False)
class Genealogies:
    """A batch of genealogies: a row for each, and a column for each event, youngest first.

    With migration or multiple mergers the rows differ in length. The shorter end in columns where nothing
    happens: their ``size`` is 0, and their time stays that of the ancestor.

    Attributes
    ----------
    root
        For each genealogy, the node of the gene tree that is its ancestor.
    label, into
        Where an event happens and what results: the same node for a coalescence, and its neighbour for a
        mutation. Under infinite alleles a label is a number of copies, and a mutation leads to 0.
    time
        In 4N generations.
    """

    root: Integers
    label: Integers
    into: Integers
    time: Floats
    _mutation_ends_lineage: bool
    # Under a process, each event's row in a table of deme, destination and size.
    _kind: Integers | None = None
    _kinds: Integers | None = None

    def _of_kind(self, column: int) -> Integers:
        if self._kind is None or self._kinds is None:
            return np.zeros_like(self.label)
        return np.asarray(self._kinds[self._kind, column])

    @cached_property
    def size(self) -> Integers:
        """The lineages that take part: two or more in a merger, and one in a mutation or a migration."""
        return np.where(self.is_mutation, 1, 2) if self._kind is None else self._of_kind(2)

    @cached_property
    def deme(self) -> Integers:
        """Where each event happens, counted from 0; or −1 if nothing does."""
        return self._of_kind(0)

    @cached_property
    def destination(self) -> Integers:
        """The deme in which the event leaves its lineage, going back."""
        return self._of_kind(1)

    @cached_property
    def is_migration(self) -> Flags:
        return np.asarray(self.deme != self.destination)

    @cached_property
    def is_mutation(self) -> Flags:
        return np.asarray(self.label != self.into)

    @cached_property
    def lineages(self) -> Integers:
        """The number just before each event, going back."""
        is_kingman = self._kind is None
        ends = ~self.is_mutation | self._mutation_ends_lineage if is_kingman else np.maximum(self.size - 1, 0)
        return np.asarray(1 + np.cumsum(ends[:, ::-1], axis=1)[:, ::-1], np.int64)

    @property
    def tmrca(self) -> Floats:
        return self.time[:, -1]


@dataclass(frozen=True, kw_only=True, eq=False)
class Mean(Result):
    """The posterior ``mean`` of a function at one θ, and its Monte Carlo ``standard_error``.

    Both have the shape of the function's value for one genealogy.
    """

    theta: float
    mean: Floats
    standard_error: Floats
    ess: float

    def _figures(self) -> dict[str, Any]:
        return super()._figures() | model_figures(self._provenance.model)

    def _answer(self) -> list[str]:
        values = ", ".join(map(with_error, np.ravel(self.mean), np.ravel(self.standard_error)))
        return [
            f"mean {values} at θ = {self.theta:g} (effective sample size {self.ess:,.0f})",
            *model_lines(self._provenance.model),
        ]


def mean(
    sample: Data,
    theta: float,
    function: Callable[[Genealogies], ArrayLike],
    *,
    growth: float = 0.0,
    demography: Demography | None = None,
    sizes: ArrayLike | None = None,
    migration: ArrayLike | str | None = None,
    population_order: Sequence[str] | None = None,
    process: Process | None = None,
    method: Method = "auto",
    draws: int | None = None,
    seconds: float | None = None,
    standard_error: float | None = None,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Mean:
    """The mean of ``function`` over genealogies, given the sample and ``theta``.

    It takes a batch of `Genealogies`, and returns a number or an array for each. The options are those of
    `likelihood`, whose error the stop rule still looks at; ``"auto"`` always samples.
    """
    theta, alleles = checked_theta(theta), isinstance(checked_data(sample), AlleleCounts)
    options = RunOptions.checked(
        method=method,
        draws=draws,
        seconds=seconds,
        standard_error=standard_error,
        random_seed=random_seed,
        num_threads=num_threads,
    )
    model = checked_model(
        sample,
        growth=growth,
        demography=demography,
        sizes=sizes,
        migration=migration,
        population_order=population_order,
        process=process,
    )
    engine = choose_engine(sample, model, options, Need.WEIGHTS)
    # The last row stands for no event.
    kinds = np.array([*engine.law.kinds, (-1, -1, 0)]) if isinstance(engine, SampledProcess) else None
    shapes, doubts = set(), past_limit(sample)

    def evaluate(weighted: Flags, roots: Integers, *events: Floats) -> Floats:
        # A draw without weight is no genealogy, so the function is shown another in its place.
        rows = slice(None) if weighted.all() else np.where(weighted, np.arange(roots.size), weighted.argmax())
        label, into, time, kind = (column.reshape(roots.size, -1)[rows] for column in events)
        batch = Genealogies(
            roots[rows].astype(np.int64),
            label.astype(np.int64),
            into.astype(np.int64),
            time,
            alleles,
            None if kinds is None else np.minimum(kind, len(kinds) - 1).astype(np.int64),
            kinds,
        )
        values = np.asarray(function(batch))
        shapes.add(values.shape[1:])
        if values.shape[:1] != roots.shape or values.dtype.kind not in "biuf" or len(shapes) > 1:
            raise InputError(
                "the function must return a number, or an array of one shape, for each genealogy"
            )
        if not np.isfinite(values[weighted]).all():
            raise InputError("the function returned a value that is not finite")
        return values.astype(float).ravel()

    pairs, widening, ess = engine.gather(theta, evaluate)
    means, errors = np.reshape(pairs, (-1, 2)).T * [[1], [widening]]
    (shape,) = shapes
    return Mean(
        theta=theta,
        mean=means.reshape(shape)[()],
        standard_error=errors.reshape(shape)[()],
        ess=ess,
        _provenance=Provenance(DataSummary.of(sample), model, options, engine.work, doubts),
    )
