"""An ancestral process that a user writes in Python, as its moves and their coefficients."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from coalescent import _core


@dataclass(frozen=True)
class Merge:
    """So many copies of one haplotype, all in one deme, have the same parent."""

    size: int = 2
    deme: int = 0


@dataclass(frozen=True)
class Mutate:
    """A lineage in this deme loses a mutation that it alone carries."""

    deme: int = 0


@dataclass(frozen=True)
class Migrate:
    """Going back in time, a lineage leaves ``deme`` for ``destination``."""

    deme: int
    destination: int


class Process(ABC):
    """The law of a genealogy under infinite sites, for the keyword ``process``.

    It states a recursion for the probability p of a configuration: p is the sum, over the moves that the data
    allow, of the move's coefficient times the p of its result, and is 1 for a single lineage.

    Attributes
    ----------
    demes
        The population label of each deme, sampled or not. None is one deme, which holds every sequence.
    """

    demes: Sequence[str] | None = None

    @abstractmethod
    def moves(self, n: int) -> Iterable[Merge | Mutate | Migrate]:
        """Every kind of event that can happen in the past of ``n`` sequences."""

    @abstractmethod
    def coefficients(self, moves: _core.Moves) -> ArrayLike:
        """Each move's coefficient in the recursion, which is zero if the process forbids the move."""

    @abstractmethod
    def total_rate(self, moves: _core.Moves) -> ArrayLike:
        """For each move, the rate of all events in the configuration that it leaves. It gives the times."""
