"""One sample under several populations or a user's process, in the form that the core takes."""

import math
from collections.abc import Iterator

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent._util.checks import whole_number
from coalescent.engines.methods import Moves, number_for_each
from coalescent.engines.processes.demes import check_lineages_meet, counts_by_deme, with_names
from coalescent.errors import InputError
from coalescent.models.demography import Populations
from coalescent.models.model import Model
from coalescent.models.process import Merge, Migrate, Mutate, Process
from coalescent.samples.data import Data
from coalescent.samples.sample import Sample

# A kind of move: its deme, its destination, and the copies that it takes.
Kind = tuple[int, int, int]


def has_process(model: Model) -> bool:
    """Whether the genealogy is other than Kingman's coalescent in one population."""
    return model.process is not None or isinstance(model.demography, Populations)


class Law:
    """``counts`` has a row for each node of ``tree``, and a column for each deme."""

    def __init__(self, sample: Data, model: Model) -> None:
        assert isinstance(sample, Sample), "no engine is chosen for allele counts under a process"
        self.tree = sample.gene_tree
        self._given: Process | Populations
        if model.process is not None:
            self._given, names = model.process, _deme_names(model.process)
            self.counts = counts_by_deme(sample, names, len(names) if names else 1)
            self._kinds = _kinds(model.process, sample.n, self.counts.shape[1])
        else:
            assert isinstance(model.demography, Populations)
            self._given = with_names(model.demography, [sample])
            self.counts = counts_by_deme(sample, self._given.names, len(self._given.sizes))
            check_lineages_meet(self._given, np.flatnonzero(self.counts.any(axis=0)))

    @property
    def kinds(self) -> list[Kind]:
        """In the order in which the core numbers them."""
        return self.process(1.0).kinds

    @property
    def usual_migrations(self) -> float:
        """Roughly how many a genealogy has, where that can be told."""
        if isinstance(self._given, Process):
            return 0.0
        rates, sizes = np.array(self._given.migration), np.array(self._given.sizes)
        # A lineage cannot leave a deme more often than it enters, however fast the way out is.
        flow = np.minimum(sizes * rates.sum(axis=1), sizes @ rates)
        return float(flow.sum()) * math.log(2 * self.tree.n)

    def process(self, theta: float) -> _core.Process:
        given = self._given
        if isinstance(given, Populations):
            return _core.Process.structured(theta, given.sizes, given.migration)

        def assess(moves: Moves) -> tuple[Floats, Floats]:
            return (
                number_for_each(moves, given.coefficients(moves), "the process's coefficients"),
                number_for_each(moves, given.total_rate(moves), "the process's total_rate"),
            )

        return _core.Process.in_python(theta, self.counts.shape[1], self._kinds, assess)

    def models(self, theta: float) -> Iterator[_core.Model]:
        """The core's model for each possible root."""
        process, counts = self.process(theta), self.counts.ravel().tolist()
        for root in range(1 if self.tree.rooted else len(self.counts)):
            yield _core.Model.listed(self.tree, root, counts, process)


def _deme_names(process: Process) -> list[str] | None:
    if process.demes is None:
        return None
    names = [str(name) for name in process.demes] if np.ndim(process.demes) == 1 else []
    if not names or len(set(names)) < len(names):
        raise InputError(f"a process's demes must be a list of different labels, not {process.demes!r}")
    return names


def _kinds(process: Process, n: int, demes: int) -> list[Kind]:
    def deme_number(deme: int) -> int:
        return whole_number("a move's deme", deme, 0, demes - 1)

    kinds = []
    for move in process.moves(n):
        match move:
            case Merge(size, deme):
                size = whole_number("a merger's size", size, 2, 2**31)
                kinds.append((deme_number(deme), deme_number(deme), size))
            case Mutate(deme):
                kinds.append((deme_number(deme), deme_number(deme), 1))
            case Migrate(deme, destination) if deme != destination:
                kinds.append((deme_number(deme), deme_number(destination), 1))
            case _:
                raise InputError(f"a move is a Merge, a Mutate, or a Migrate between two demes, not {move!r}")
    if len(set(kinds)) < len(kinds):
        raise InputError("the process lists one of its moves twice, which would count it twice")
    return kinds
