"""Distributions of positive quantities, as histograms that are even in the log: scaling one is a shift."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from coalescent._core import BIN_WIDTH
from coalescent._util.arrays import Floats
from coalescent._util.digits import significant


@dataclass(frozen=True, eq=False)
class Distribution:
    """A posterior distribution. Its ``interval`` has equal tails."""

    mean: float
    sd: float
    median: float
    interval: tuple[float, float]
    _origin: float = field(repr=False)
    _mass: Floats = field(repr=False)

    def density(self) -> tuple[Floats, Floats]:
        """Values, and the density at each."""
        values = np.exp(self._origin + BIN_WIDTH * (np.arange(self._mass.size) + 0.5))
        return values, self._mass / (values * BIN_WIDTH)

    def to_dict(self) -> dict[str, Any]:
        return {"mean": self.mean, "sd": self.sd, "median": self.median, "interval": list(self.interval)}

    def text(self, unit: str, level: float) -> str:
        low, high = map(significant, self.interval)
        return f"{significant(self.mean)}{unit}, {100 * level:g}% interval {low} to {high}"


@dataclass(frozen=True)
class Histograms:
    """A row of ``mass`` for each quantity. The first bin begins at the log value ``origin``."""

    origin: float
    mass: Floats

    @staticmethod
    def of(logs: Floats, weights: Floats) -> "Histograms":
        """One row from weighted values. Each is shared between the two bins whose middles lie around it."""
        places = (logs - logs.min()) / BIN_WIDTH
        lower = places.astype(int)
        mass = np.bincount(
            [*lower, *lower + 1], [*weights * (1 + lower - places), *weights * (places - lower)]
        )
        return Histograms(logs.min() - BIN_WIDTH / 2, mass[None] / mass.sum())

    @staticmethod
    def of_draws(*blocks: Floats) -> "Histograms":
        """A row for each row of equally weighted, positive draws. The blocks may differ in their numbers."""
        logs = [np.log(block) for block in blocks if block.size]
        origin = min(block.min() for block in logs) - BIN_WIDTH / 2
        bins = [((block - origin) / BIN_WIDTH).astype(np.int32) for block in logs]
        width = max(block.max() for block in bins) + 1
        rows = [np.bincount(row, minlength=width) / row.size for block in bins for row in block]
        return Histograms(origin, np.array(rows))

    def trimmed(self) -> "Histograms":
        used = np.flatnonzero(self.mass.any(axis=0))
        return Histograms(self.origin + BIN_WIDTH * used[0], self.mass[:, used[0] : used[-1] + 1])

    def scaled(self, log_factor: float) -> "Histograms":
        return Histograms(self.origin + log_factor, self.mass)

    def plus(self, weight: float, other: "Histograms") -> "Histograms":
        """With a weight of ``other`` added, whose bins must line up with these."""
        offset = round((other.origin - self.origin) / BIN_WIDTH)
        before, after = max(-offset, 0), max(offset + other.mass.shape[1] - self.mass.shape[1], 0)
        mass = np.pad(self.mass, ((0, 0), (before, after))) if before or after else self.mass.copy()
        mass[:, offset + before : offset + before + other.mass.shape[1]] += weight * other.mass
        return Histograms(self.origin - BIN_WIDTH * before, mass)

    def times(self, factor: "Histograms") -> "Histograms":
        """Each quantity times an independent one: a convolution."""
        size = self.mass.shape[1] + factor.mass.shape[1] - 1
        mass = np.fft.irfft(np.fft.rfft(self.mass, size) * np.fft.rfft(factor.mass, size), size)
        return Histograms(self.origin + factor.origin + BIN_WIDTH / 2, np.where(mass > 1e-13, mass, 0))

    def distributions(self, level: float) -> list[Distribution]:
        values = np.exp(self.origin + BIN_WIDTH * (np.arange(self.mass.shape[1]) + 0.5))
        means = self.mass @ values
        sds = np.sqrt(np.maximum(self.mass @ values**2 - means**2, 0))
        cumulative, rows = np.cumsum(self.mass, axis=1), np.arange(len(means))

        def quantile(share: float) -> list[float]:
            bins = (cumulative >= share * cumulative[:, -1:]).argmax(axis=1)
            over = (cumulative[rows, bins] - share * cumulative[:, -1]) / self.mass[rows, bins]
            return np.exp(self.origin + BIN_WIDTH * (bins + 1 - over)).tolist()  # type: ignore[no-any-return]

        ends = zip(quantile((1 - level) / 2), quantile((1 + level) / 2), strict=True)
        columns = zip(means.tolist(), sds.tolist(), quantile(0.5), ends, self.mass, strict=True)
        return [
            Distribution(mean, sd, median, interval, self.origin, mass)
            for mean, sd, median, interval, mass in columns
        ]
