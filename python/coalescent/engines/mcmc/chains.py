"""The core's chains, in the units and names of the package."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent.engines.mcmc.draws import Genealogies
from coalescent.engines.mcmc.locus import Locus
from coalescent.engines.mcmc.specification import FittedGrowth, FittedSkyline, LogPrior, Specification
from coalescent.errors import InputError, UnreliableError
from coalescent.models.demography import ConstantSize, ExponentialGrowth, Skyline

CHAINS = 4
# All chains together keep at most this many genealogies, in at most this much memory, and at least half as
# many.
MOST_GENEALOGIES, GENEALOGY_BYTES = 8000, 300e6
PILOT_SWEEPS = 200


@dataclass(frozen=True)
class Cells:
    """A skyline's cells in the core's unit of time, and the prior of the step from each to the next."""

    starts: list[float]
    step: LogPrior
    # The chance of a jump at each step, and its standard deviation.
    jump: tuple[float, float]
    # The root of the old cells' width in log age, by which a step exceeds the skyline's ``change``.
    spacing: float


@dataclass(frozen=True)
class Rows:
    """Rows of the core's trace, by name, with the sweeps between them."""

    stride: int
    columns: dict[str, Floats]
    group_ages: dict[str, Floats]
    lineage_ages: dict[int, Floats]
    cell_sizes: Floats


class Chains:
    """The core counts time in mutations per locus of relative rate 1 or, with dates, in their unit."""

    def __init__(
        self,
        loci: Sequence[Locus],
        specification: Specification,
        levels: Sequence[int],
        seed: int,
        threads: int,
    ) -> None:
        self.loci, self.specification, self.levels = loci, specification, sorted(set(levels))
        self.is_dated = loci[0].ages is not None
        self.sites_per_locus = loci[0].length / loci[0].rate
        self.time_unit = 1.0 if self.is_dated else 1 / self.sites_per_locus
        self.theta_prior = specification.theta_prior(any(locus.native.changes for locus in loci))
        self.size = sum(2 * locus.tips + locus.native.changes for locus in loci)
        self.cells = self._place_cells(seed, threads)
        genealogies = min(MOST_GENEALOGIES, GENEALOGY_BYTES / (26 * self.size + 200 * len(loci)))
        groups = [sorted(set(tips)) for tips in loci[0].groups.values()]
        alpha_prior = specification.alpha_prior(min(locus.length for locus in loci))
        self._native = _core.Chains(
            [locus.native for locus in loci],
            self._history(),
            (self.theta_prior, self._clock_prior(), specification.kappa_prior(), alpha_prior),
            (groups, self.levels, max(int(genealogies / (2 * CHAINS)), 25)),
            CHAINS,
            seed,
            threads,
        )

    def _history(self) -> Cells | LogPrior | list[tuple[float, float, float]] | None:
        match self.specification.demography:
            case ConstantSize():
                return [(0.0, 1.0, 0.0)]
            case ExponentialGrowth(rate):
                return [(0.0, 1.0, rate)]
            case Skyline() as known:
                return [(time, size, 0.0) for time, size in zip(known.times, known.sizes, strict=True)]
            case FittedGrowth(prior):
                return prior
            case FittedSkyline():
                return self.cells

    def _clock_prior(self) -> LogPrior:
        if not self.is_dated:
            return LogPrior.fixed(1.0)
        ages = np.concatenate([locus.ages for locus in self.loci if locus.ages is not None])
        if ages[:, 0].max() <= ages[:, 1].min() and self.specification.clock is None:
            raise InputError("the dates do not differ, so they say nothing of the clock rate")
        prior, shift = self.specification.clock_prior(ages.max()), math.log(self.sites_per_locus)
        return replace(prior, low=prior.low + shift, high=prior.high + shift)

    def _place_cells(self, seed: int, threads: int) -> Cells | None:
        """Cells are even near the present, where few mergers or mutations could tell them apart, and then
        widen in proportion to age. The last begins at the typical age of the root.
        """
        skyline = self.specification.demography
        if not isinstance(skyline, FittedSkyline):
            return None
        if skyline.starts is None:
            pilot = Chains(
                self.loci, replace(self.specification, demography=ConstantSize()), (), seed, threads
            )
            pilot.advance(PILOT_SWEEPS, is_recorded=False)
            pilot.advance(PILOT_SWEEPS // 2)
            clock = np.median(pilot.rows().columns["clock"])
            mergers = [
                (each.times[:, locus.tips :] * (each.scales[:, None] / self.time_unit))
                for locus, each in zip(self.loci, pilot.take_genealogies(0), strict=True)
            ]
            first_mutations = 2 / (clock * sum(locus.tips * locus.rate for locus in self.loci))
            last = max(np.median(ages[:, -1]) for ages in mergers)
            early = min(max(first_mutations, np.quantile(np.hstack(mergers), 0.1)), last)
            starts = early * np.expm1(np.linspace(0, math.log1p(last / early), skyline.cells))
        else:
            starts = np.array(skyline.starts) / self.time_unit
        widening = math.log(starts[-1] / starts[-2]) if len(starts) > 2 else 1.0
        mean = math.log(skyline.change * math.sqrt(widening))
        step = LogPrior.tabulated(lambda log: log - np.exp(log - mean), mean - 4, mean + 2)
        return Cells(
            starts.tolist(),
            step,
            (skyline.jumps / (skyline.jumps + len(starts) - 1), skyline.jump_sd),
            math.sqrt(widening),
        )

    def advance(
        self, sweeps: int, progress: Callable[[float], None] | None = None, *, is_recorded: bool = True
    ) -> None:
        self._native.advance(sweeps, is_recorded, progress)
        if self._native.is_saturated:
            raise UnreliableError(
                "the genealogy grew so long that every site had mutated many times, so the sequences set no "
                "limit to its age. Check the alignment, and any θ, length or clock rate that was given"
            )

    def _named(self, stride: int, values: Floats, shape: tuple[int, ...]) -> Rows:
        names, groups = _core.TRACE_COLUMNS, self.loci[0].groups
        ends = np.cumsum([len(names), len(groups), len(self.levels)])
        table = np.moveaxis(
            values.reshape(*shape, ends[-1] + (len(self.cells.starts) if self.cells else 0)), -1, 0
        )
        fixed, group_ages, lineage_ages, cell_sizes = np.split(table, ends)
        columns = dict(zip(names, fixed, strict=True))
        return Rows(
            stride,
            columns,
            dict(zip(groups, group_ages / columns["size"], strict=True)),
            dict(zip(self.levels, lineage_ages / columns["size"], strict=True)),
            cell_sizes,
        )

    def rows(self, first_sweep: int = 0, most: int = 10**9) -> Rows:
        """Up to so many rows of each chain, from a recorded sweep on."""
        stride, values = self._native.trace(first_sweep, most)
        return self._named(stride, values, (CHAINS, -1))

    def trace(self, rows: Rows) -> dict[str, Floats]:
        columns, demography = rows.columns, self.specification.demography
        trace = {
            "theta": columns["theta"],
            "root_age": columns["root_age"] * self.time_unit,
            "tmrca": columns["root_age"] / columns["size"],
            "tree_length": columns["tree_length"] * self.time_unit,
        } | {name: columns[name] for name in ("mutations", "kappa", "alpha")}
        if isinstance(demography, FittedGrowth):
            trace["growth"] = columns["growth"]
        if self.cells:
            trace["smoothness"] = columns["step"] / self.cells.spacing
            trace["jumps"] = columns["jumps"]
        if self.is_dated:
            trace["clock_rate"] = columns["clock"] / self.sites_per_locus
        return trace

    def watched(self, first_sweep: int, most: int) -> dict[str, Floats]:
        """The quantities on which the chains must agree."""
        rows = self.rows(first_sweep, most)
        watched = self.trace(rows)
        watched |= {f"the ancestor of {name}": ages for name, ages in rows.group_ages.items()}
        watched |= {f"the age of {level} lineages": ages for level, ages in rows.lineage_ages.items()}
        return watched | {f"the size in cell {cell + 1}": sizes for cell, sizes in enumerate(rows.cell_sizes)}

    def take_genealogies(self, first_sweep: int) -> tuple[Genealogies, ...]:
        """This ends the run."""
        values, arrays = self._native.take_genealogies(first_sweep)
        columns, demography = self._named(1, values, (-1,)).columns, self.specification.demography
        growths = columns["growth"] + (demography.rate if isinstance(demography, ExponentialGrowth) else 0.0)

        def shaped(locus: Locus, flat: dict[str, Any]) -> Genealogies:
            sizes, order = columns["size"], np.argsort(locus.native.variable_sites)
            flat["mutation_times"] /= np.repeat(sizes, np.diff(flat["offsets"]))
            flat["times"] = flat["times"].reshape(len(sizes), -1) / sizes[:, None]
            flat["children"] = flat["children"].reshape(len(sizes), -1, 2)
            flat["changes"] = flat["changes"].reshape(-1, 2)
            flat["root_bases"] = flat["root_bases"].reshape(len(sizes), order.size)[:, order]
            flat["variable_sites"] = locus.native.variable_sites[order]
            return Genealogies(
                thetas=columns["theta"], growths=growths, scales=sizes * self.time_unit, **flat
            )

        return tuple(map(shaped, self.loci, arrays))
