"""What `ancestry` asks of an engine that draws genealogies, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from coalescent._util.arrays import Integers
from coalescent.engines.finite_sites import Run
from coalescent.engines.mcmc import LogPrior
from coalescent.inference.ages.result import Root
from coalescent.inference.priors import Prior
from coalescent.inference.provenance import Provenance
from coalescent.results.histograms import Histograms
from coalescent.results.trees import Tree

LEVELS = 40


@dataclass(frozen=True, kw_only=True)
class Question:
    """θ or its prior, each group's sequences by row, and whether times are also wanted in mutations.

    With dates, ``rate`` is the prior of the locus's clock rate, if the user gave one.
    """

    theta: float | None
    prior: Prior | None
    groups: dict[str, Integers]
    in_mutations: bool
    rate: LogPrior | None = None
    # The years in 4N generations, if a known history states them, and what is to be said of that history.
    years_per_unit: float | None = None
    remarks: tuple[str, ...] = ()


class Change(NamedTuple):
    """A mutation that is dated, with the fields of `MutationAge`."""

    position: float
    alleles: tuple[str, str]
    node: int | None


@dataclass(frozen=True, kw_only=True)
class Past:
    """The posterior as histograms.

    ``times`` has a row for each of the ``mutations``, then for each number of ``lineages``, then for each
    group. ``in_mutations`` has the same times multiplied by θ. ``resample`` takes a number and a seed.
    With dates, ``dated`` has the same times in their unit.
    """

    times: Histograms
    in_mutations: Histograms | None
    mutations: list[Change]
    lineages: list[int]
    theta: Histograms
    prior: str | None
    roots: tuple[Root, ...]
    ancestral_states: tuple[dict[str, Any], ...]
    ess: float
    resample: Callable[[int, int], list[Tree]]
    provenance: Provenance
    growth: Histograms | None = None
    run: Run | None = None
    dated: Histograms | None = None


def lineage_counts(n: int) -> list[int]:
    """The numbers of lineages that are dated, from 1 up."""
    counts: list[int] = np.unique(np.geomspace(1, n - 1, LEVELS).round().astype(int)).tolist()
    return counts
