"""What the chains return."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from coalescent._util.arrays import Alleles, Floats, Integers
from coalescent.engines.mcmc.diagnostics import Diagnosis
from coalescent.engines.mcmc.specification import History, LogPrior

Indices = NDArray[np.uint32]


@dataclass(frozen=True, eq=False, repr=False)
class Genealogies:
    """Evenly spaced draws of one locus's genealogy, chain after chain. Times are in 4N generations of the
    present.

    The first nodes are the tips, and each later one, youngest first, has a row of ``children``. A site is a
    column of the locus's patterns or, from their number on, one that the file does not list. A is 0, C 1, G 2
    and T 3.

    Attributes
    ----------
    thetas, growths, scales
        For each draw: θ, growth, and what turns its times into the unit of the trace's ``root_age``.
    children, times
        The first index is the draw.
    variable_sites, root_bases
        The sites that no one base fits, in order, and each draw's root there. At any other site the root has
        the base from which the first mutation starts, or else the sample's.
    offsets, sites, nodes, mutation_times, changes
        Draw i has the mutations from ``offsets[i]`` to ``offsets[i + 1]``, each after those on its way to the
        root. One lies on the branch above its node and, going forwards, changes the first base into the
        second.
    """

    thetas: Floats
    growths: Floats
    scales: Floats
    children: Indices
    times: Floats
    variable_sites: Indices
    root_bases: Alleles
    offsets: Integers
    sites: Indices
    nodes: Indices
    mutation_times: Floats
    changes: Alleles

    def __len__(self) -> int:
        return len(self.times)


@dataclass(frozen=True, eq=False, kw_only=True)
class Draws:
    """The draws after warm-up. Each array has a row for each chain, and a column for each of ``states``.

    Attributes
    ----------
    states
        The number of each recorded sweep.
    trace
        ``theta``, ``root_age``, ``tmrca``, ``tree_length``, ``mutations``, ``kappa`` and ``alpha``;
        ``growth`` if it was estimated, ``clock_rate`` with dates, and a skyline's ``smoothness``. ``tmrca``
        is in 4N generations of the present. ``root_age`` and ``tree_length`` are in substitutions per site of
        the first locus or, with dates, in their unit. Several loci give their total of mutations, and their
        mean of the others.
    scales
        4N generations of the present, in the unit of ``root_age``.
    group_ages, lineage_ages
        In 4N generations: of each group's ancestor, and at which only so many lineages are left.
    skyline_times, skyline_thetas
        The start of each cell in the unit of ``root_age``, and θ in it, along a third axis.
    pair_times, expected_mutations
        The time that pairs of lineages spend apart, in mutations per locus, and the mutations that the trees'
        lengths lead one to expect. The conditional density of θ follows from either.
    diagnoses
        Of each quantity that the stopping rule watches.
    doubts
        What a run with a fixed budget left unmet, in whole sentences.
    sweeps, seconds
        The work of all chains together, with their warm-up.
    """

    demography: History
    theta_prior: LogPrior
    is_dated: bool
    states: Integers = field(repr=False)
    trace: dict[str, Floats] = field(repr=False)
    scales: Floats = field(repr=False)
    group_ages: dict[str, Floats] = field(repr=False)
    lineage_ages: dict[int, Floats] = field(repr=False)
    skyline_times: Floats = field(repr=False)
    skyline_thetas: Floats = field(repr=False)
    pair_times: Floats = field(repr=False)
    expected_mutations: Floats = field(repr=False)
    genealogies: tuple[Genealogies, ...] = field(repr=False)
    diagnoses: dict[str, Diagnosis] = field(repr=False)
    doubts: tuple[str, ...]
    sweeps: int
    seconds: float

    @property
    def ess(self) -> float:
        """The smallest effective sample size, of the bulk or a tail of any watched quantity."""
        return min(each.ess for each in self.diagnoses.values())

    @property
    def r_hat(self) -> float:
        return max(each.r_hat for each in self.diagnoses.values())
