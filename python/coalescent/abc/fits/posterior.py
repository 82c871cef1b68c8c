"""A posterior as weighted draws, and its summaries."""

import csv
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats
from coalescent._util.digits import columns, significant
from coalescent._util.files import PathLike, as_text_cell, replacing
from coalescent._util.wording import listed
from coalescent.errors import InputError
from coalescent.results.display import Displayed, flat, plain

if TYPE_CHECKING:
    from coalescent.abc.models.prior import Support

SUMMARIES = ("mean", "median", "mode", "sd", "interval")


def weighted_quantiles(values: Floats, weights: Floats, shares: ArrayLike) -> Floats:
    """The least values at or below which those shares of the weight lie."""
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    quantiles: Floats = values[order[np.searchsorted(below, np.multiply(shares, below[-1] * (1 - 1e-12)))]]
    return quantiles


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Posterior(Displayed):
    """``mean``, ``median``, ``mode``, ``sd`` and the equal-tailed ``interval`` each map parameters to values.

    Attributes
    ----------
    samples, weights, unadjusted
        The draws of each parameter, their weights (which sum to 1), and the draws before adjustment.
    observed, redundant
        The statistics that were compared, and those that added nothing to the regression.
    distance, simulations
        The largest accepted distance, and the simulations from which the draws were chosen.
    """

    model: str
    method: str
    samples: dict[str, Floats]
    weights: Floats
    unadjusted: dict[str, Floats]
    observed: dict[str, float]
    redundant: list[str]
    distance: float
    simulations: int
    level: float
    notes: list[str]
    _support: "Support"
    _simulator: Any = field(default=None)
    _prior: dict[str, Floats] = field(default_factory=dict)
    random_seed: int | None = None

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
        tails = [(1 - self.level) / 2, (1 + self.level) / 2]
        return {
            name: tuple(weighted_quantiles(x, self.weights, tails).tolist())
            for name, x in self.samples.items()
        }

    @cached_property
    def mode(self) -> dict[str, float]:
        curves = {name: self.density(name) for name in self.samples}
        return {name: float(points[np.argmax(heights)]) for name, (points, heights) in curves.items()}

    def density(self, name: str) -> tuple[Floats, Floats]:
        """Points and a Gaussian kernel density, reflected at the prior's bounds; or a discrete
        parameter's masses.
        """
        if name not in self.samples:
            raise InputError(f"the posterior has no {name!r}; it has {listed(list(self.samples))}")
        x = self.samples[name]
        if name in self._support.discrete or x.min() == x.max():
            points, which = np.unique(x, return_inverse=True)
            return points, np.bincount(which, self.weights).astype(float)
        quartiles = weighted_quantiles(x, self.weights, [0.25, 0.75])
        spread = min(self.sd[name], (quartiles[1] - quartiles[0]) / 1.34) or self.sd[name] or np.ptp(x)
        width = 0.9 * spread * self.ess**-0.2
        # A long tail would stretch the grid until the peak fell between its points.
        ends = max(x.min(), quartiles[0] - 20 * spread), min(x.max(), quartiles[1] + 20 * spread)
        masses, edges = np.histogram(x, 512, ends, weights=self.weights)
        points = (edges[1:] + edges[:-1]) / 2
        images = [
            points,
            *(
                2 * end - points
                for end in self._support.limits(name)
                if np.isfinite(end) and not x.min() < end < x.max()
            ),
        ]
        heights = sum(np.exp(-0.5 * ((points[:, None] - image) / width) ** 2) @ masses for image in images)
        return points, heights / (width * np.sqrt(2 * np.pi))

    def records(self) -> list[dict[str, Any]]:
        return [
            {"parameter": name} | flat({each: getattr(self, each)[name] for each in SUMMARIES})
            for name in self.samples
        ]

    def write(self, path: PathLike) -> None:
        """The draws and their weights, as tab-separated columns under a header."""
        with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="\t", lineterminator="\n")
            writer.writerow([*map(as_text_cell, self.samples), "weight"])
            writer.writerows(np.column_stack([*self.samples.values(), self.weights]).tolist())

    def to_dict(self) -> dict[str, Any]:
        names = "model method level accepted ess distance simulations observed redundant random_seed notes"
        return {name: plain(getattr(self, name)) for name in (*SUMMARIES, *names.split())}

    def __repr__(self) -> str:
        rows = [["", *SUMMARIES[:4], f"{100 * self.level:g}% interval"]] + [
            [
                name,
                *(significant(getattr(self, each)[name]) for each in SUMMARIES[:4]),
                " to ".join(map(significant, self.interval[name])),
            ]
            for name in self.samples
            if name not in self._support.fixed
        ]
        work = f"{self.method}, {self.accepted:,} of {self.simulations:,} simulations"
        return f"Posterior under {self.model} ({work})\n{columns(rows)}"
