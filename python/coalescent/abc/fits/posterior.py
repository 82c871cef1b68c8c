"""A posterior as weighted draws, and its summaries."""

import csv
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent._util.digits import columns, significant
from coalescent._util.files import PathLike, as_text_cell, replacing
from coalescent._util.wording import listed
from coalescent.abc.models.prior import Draws
from coalescent.abc.models.simulators import Function, MsLoci
from coalescent.abc.tables.storage import as_path
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data
from coalescent.results.display import Displayed, flat, plain

SUMMARIES = ("mean", "median", "mode", "sd", "interval")


def weighted_quantiles(values: Floats, weights: Floats, shares: ArrayLike) -> Floats:
    """Returns the least values at or below which those shares of the weight lie."""
    # With equal weights a share may fall exactly on a draw, and rounding must not pass that draw over.
    return np.asarray(
        np.quantile(values, np.multiply(shares, 1 - 1e-12), weights=weights, method="inverted_cdf")
    )


def tails(level: float) -> list[float]:
    return [(1 - level) / 2, (1 + level) / 2]


def observed_line(observed: dict[str, float]) -> str:
    values = [f"{name}={value:.4g}" for name, value in observed.items()]
    return textwrap.fill(f"Observed: {listed(values, 24)}", 100, subsequent_indent="  ")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Posterior(Draws, Displayed):
    """``mean``, ``median``, ``mode``, ``sd`` and the equal-tailed ``interval`` each map parameters to values.

    Attributes
    ----------
    samples, weights, unadjusted
        The draws of each parameter, their weights (which sum to 1), and the draws before adjustment.
    observed, redundant
        The statistics that were compared, and those that added nothing to the regression.
    distance, simulations
        The largest accepted distance, and the simulations from which the draws were chosen.
    reliable, bounds_passed
        The result is unreliable if it is an extrapolation, or if the data point beyond a bound of the prior.
        The second maps each such parameter to its bound.
    """

    model: str
    method: str
    unadjusted: dict[str, Floats]
    observed: dict[str, float]
    redundant: list[str]
    distance: float
    simulations: int
    level: float
    reliable: bool
    bounds_passed: dict[str, float]
    random_seed: int | None
    notes: list[str]
    _simulator: MsLoci | Function | None
    _prior: dict[str, Floats]

    @property
    def prior_bounds(self) -> dict[str, tuple[float, float]]:
        """Gives the least and the greatest value that each prior allows."""
        return {name: self._support.limits(name) for name in self._support.bounds}

    @property
    def accepted(self) -> int:
        return len(self.weights)

    @property
    def ess(self) -> float:
        return float(1 / (self.weights @ self.weights))

    @cached_property
    def mean(self) -> dict[str, float]:
        # Measuring from one draw keeps a fixed parameter exact.
        return {name: float(x[0] + self.weights @ (x - x[0])) for name, x in self.samples.items()}

    @cached_property
    def sd(self) -> dict[str, float]:
        return {
            name: float(np.sqrt(self.weights @ (x - self.mean[name]) ** 2))
            for name, x in self.samples.items()
        }

    @cached_property
    def median(self) -> dict[str, float]:
        return {name: float(weighted_quantiles(x, self.weights, 0.5)) for name, x in self.samples.items()}

    @cached_property
    def interval(self) -> dict[str, tuple[float, float]]:
        return {
            name: tuple(weighted_quantiles(x, self.weights, tails(self.level)).tolist())
            for name, x in self.samples.items()
        }

    @cached_property
    def mode(self) -> dict[str, float]:
        curves = {name: self.density(name) for name in self.samples}
        return {name: float(points[np.argmax(heights)]) for name, (points, heights) in curves.items()}

    def density(self, name: str, *, log: bool = False) -> tuple[Floats, Floats]:
        """Returns points and a Gaussian kernel density at them, reflected at the prior's bounds.

        A parameter that is discrete, or all but a single point, gets its values and their masses instead.
        With ``log``, the density is that of the common logarithm of a parameter whose prior starts above 0.
        """
        if not isinstance(name, str) or name not in self.samples:
            raise InputError(f"the posterior has no {name!r}; it has {listed(list(self.samples))}")
        x, limits = self.samples[name], self._support.limits(name)
        if not log:
            return self._density(x, limits, name in self._support.discrete)
        if not min(limits[0], x.min()) > 0:
            raise InputError(f"{name} may be 0 or less, and so has no log")
        points, heights = self._density(
            np.log10(x), np.log10(limits).tolist(), name in self._support.discrete
        )
        return 10**points, heights

    def _density(self, x: Floats, limits: Sequence[float], is_discrete: bool) -> tuple[Floats, Floats]:
        sd = float(np.sqrt(self.weights @ (x - self.weights @ x) ** 2))
        quartiles = weighted_quantiles(x, self.weights, [0.25, 0.75])
        spread = min(sd, (quartiles[1] - quartiles[0]) / 1.34) or sd
        width = 0.9 * spread * self.ess**-0.2
        # A long tail would stretch the grid until the peak fell between its points.
        ends = max(x.min(), quartiles[0] - 20 * spread), min(x.max(), quartiles[1] + 20 * spread)
        if is_discrete or ends[1] - ends[0] <= max(1e-11 * abs(ends[1]), 1e-150):
            points, which = np.unique(x, return_inverse=True)
            return points, np.bincount(which, self.weights).astype(float)
        masses, edges = np.histogram(x, 512, ends, weights=self.weights)
        points = (edges[1:] + edges[:-1]) / 2
        mirrors = [end for end in limits if np.isfinite(end) and not x.min() < end < x.max()]
        images = [points, *(2 * end - points for end in mirrors)]
        heights = sum(np.exp(-0.5 * ((points[:, None] - image) / width) ** 2) @ masses for image in images)
        return points, heights / (width * np.sqrt(2 * np.pi))

    def records(self) -> list[dict[str, Any]]:
        return [
            {"parameter": name} | flat({each: getattr(self, each)[name] for each in SUMMARIES})
            for name in self.samples
        ]

    def write(self, path: PathLike, *, force: bool = False) -> None:
        """Writes the draws and their weights, as tab-separated columns under a header.

        Only with ``force`` may they replace a file of sequence data.
        """
        protect_data(as_path(path), force=force)
        with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="\t", lineterminator="\n")
            writer.writerow([*map(as_text_cell, self.samples), "weight"])
            writer.writerows(np.column_stack([*self.samples.values(), self.weights]).tolist())

    def to_dict(self) -> dict[str, Any]:
        about = ["model", "method", "level", "accepted", "ess", "distance", "simulations", "observed"]
        about += ["redundant", "prior_bounds", "reliable", "bounds_passed", "random_seed", "notes"]
        return {name: plain(getattr(self, name)) for name in (*SUMMARIES, *about)}

    def __repr__(self) -> str:
        rows = [["", *SUMMARIES[:4], f"{100 * self.level:g}% interval", "prior's bounds"]]
        for name in self.samples:
            if name not in self._support.fixed:
                centres = [significant(getattr(self, each)[name]) for each in SUMMARIES[:4]]
                bounds = " to ".join(f"{end:g}" for end in self.prior_bounds.get(name, ())) or "derived"
                rows.append([name, *centres, " to ".join(map(significant, self.interval[name])), bounds])
        work = f"{self.method}, {self.accepted:,} of {self.simulations:,} simulations"
        lines = [f"Posterior under {self.model} ({work})", columns(rows), observed_line(self.observed)]
        if not self.reliable:
            causes = [f"{name} is held at its bound of {end:g}" for name, end in self.bounds_passed.items()]
            lines.append(f"Not reliable: {listed(causes) or 'the data are far outside the simulations'}")
        return "\n".join(lines)
