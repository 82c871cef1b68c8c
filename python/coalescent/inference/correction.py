"""What a result of the Markov chain holds besides its answer: hidden mutations, and the draws themselves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

from coalescent.engines.finite_sites import Run
from coalescent.engines.options import RunOptions
from coalescent.errors import InputError, UnreliableError
from coalescent.inference.dating import Timing
from coalescent.inference.results import Result
from coalescent.results.display import flat, plain
from coalescent.results.estimates import Calendar, Estimate

# Past so many sequences and mutations, the uncorrected analysis would take longer than the chain did.
MAX_EVENTS_BESIDE = 1500


@dataclass(frozen=True)
class Correction:
    """``hidden_mutations`` is the posterior mean number of mutations beyond the fewest possible."""

    hidden_mutations: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Corrected(Result):
    """An estimate that allows for repeated mutations and missing bases, if the Markov chain made it."""

    # The fields that the JSON repeats for the uncorrected analysis.
    figures: ClassVar[tuple[str, ...]]

    level: float
    _run: Run | None = field(default=None, repr=False)
    # Repeats the analysis with other options.
    _analyse: Callable[[RunOptions], Self] | None = field(default=None, repr=False)

    @property
    def correction(self) -> Correction | None:
        """What the chain added to the mutations that can be seen, or None if it added none."""
        hidden = round(self._run.mean_mutations - self.mutations) if self._run else 0
        return Correction(hidden) if hidden > 0 else None

    @cached_property
    def _timing(self) -> Timing | None:
        return Timing.of(self._run, self.length, self.level)

    @property
    def dates(self) -> Calendar | None:
        """The span of the sampling dates, if any were used."""
        return self._timing.dates if self._timing else None

    @property
    def clock_rate(self) -> Estimate | None:
        """With dates, the posterior of the substitutions per site per year."""
        return self._timing.clock_rate if self._timing else None

    def _clock(self) -> list[str]:
        return [self._timing.text(self.level)] if self._timing else []

    @cached_property
    def uncorrected(self) -> Self | None:
        """Beside a `correction`, a rough analysis of the split gene tree alone. It is made on first use."""
        if self.correction is None or self._analyse is None:
            return None
        try:
            return self._analyse(self._provenance.options.uncorrected())
        except (InputError, UnreliableError):
            # The infinite-sites model cannot take all the data that the chain can.
            return None

    def to_arviz(self) -> Any:
        """The chain's draws as ArviZ takes them. Needs the extra ``arviz``."""
        if self._run is None:
            raise InputError("only the Markov chain has such draws; ask for it with method='mcmc'")
        return self._run.to_arviz()

    def _figures(self) -> dict[str, Any]:
        beside = self.uncorrected if self.n + self.mutations <= MAX_EVENTS_BESIDE else None
        return (
            super()._figures()
            | (plain(self._timing) or {})
            | {
                "chain": plain(self._run and self._run.diagnostics),
                "correction": plain(self.correction),
                "uncorrected": beside
                and {name: plain(getattr(beside, name)) for name in (*self.figures, "reliable")},
            }
        )

    def records(self) -> list[dict[str, Any]]:
        """One row, whose columns do not depend on whether there was a correction."""
        record = self.to_dict()
        own = {name: record[name] for name in (*self.figures, "reliable")}
        optional = dict.fromkeys(flat({"correction": plain(Correction(0)), "uncorrected": own}))
        always = flat({name: value for name, value in record.items() if name not in _OPTIONAL})
        return [always | optional | {name: value for name, value in flat(record).items() if name in optional}]


_OPTIONAL = ("chain", "correction", "uncorrected")
