"""What `mle` returns."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

from coalescent._util.arrays import Floats
from coalescent._util.digits import significant, with_error
from coalescent.inference.correction import Corrected
from coalescent.inference.likelihoods import LikelihoodCurve
from coalescent.results.display import plain


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit(Corrected):
    """The maximum-likelihood estimate of θ.

    Attributes
    ----------
    theta, interval, level
        The estimate, and its likelihood-ratio interval at that confidence level.
    theta_error
        The Monte Carlo error of the estimate.
    log_likelihood, standard_error
        The maximum, and its Monte Carlo error. The chain and the spectrum know the curve only up to a
        constant, so they give None.
    curve
        The likelihood around the maximum, or on the grid that was asked for.
    effective_size, effective_size_interval, size_unit
        N and whom it counts, if a mutation rate and a generation time were given.
    theta_dropped
        Where many sites were split and not corrected for, a rough estimate with them dropped instead.
    """

    figures: ClassVar[tuple[str, ...]] = ("theta", "interval", "theta_per_site", "log_likelihood")

    theta: float
    interval: tuple[float, float]
    level: float
    theta_error: float
    log_likelihood: float | None
    standard_error: float
    curve: LikelihoodCurve = field(repr=False)
    theta_dropped: float | None = None
    on_grid: bool = False
    effective_size: float | None = None
    effective_size_interval: tuple[float, float] | None = None
    size_unit: str | None = None

    @property
    def theta_per_site(self) -> float | None:
        """Where the ``length`` is known."""
        return self.theta / self.length if self.length else None

    def _figures(self) -> dict[str, Any]:
        return super()._figures() | {
            "curve": self.curve._figures(),
            "theta_per_site": plain(self.theta_per_site),
        }

    def _size(self) -> list[str]:
        if self.effective_size is None or self.effective_size_interval is None:
            return self._clock()
        size, low, high = map(significant, (self.effective_size, *self.effective_size_interval))
        return [f"effective size {size} {self.size_unit}, interval {low} to {high}", *self._clock()]

    def _maximum(self) -> list[str]:
        if self.log_likelihood is None:
            return []
        return [f"log-likelihood {with_error(self.log_likelihood, self.standard_error)}"]

    def _answer(self) -> list[str]:
        low, high = map(significant, self.interval)
        lines = [f"θ = {significant(self.theta)} per locus, {100 * self.level:g}% interval {low} to {high}"]
        if self.length:
            each, low, high = (significant(value / self.length) for value in (self.theta, *self.interval))
            lines.append(f"θ = {each} per site, interval {low} to {high}")
        lines += self._size()
        if self.theta_dropped is not None:
            lines.append(
                f"θ ≈ {significant(self.theta_dropped, 2)} with the conflicting sites dropped instead"
            )
        lines += self._maximum()
        if self.on_grid:
            lines.append(self.curve.table())
        return lines


@dataclass(frozen=True, kw_only=True, eq=False)
class GrowthFit(Fit):
    """The joint estimate of θ and the growth rate, with profile intervals. θ is that of the present.

    An end that the data do not bound is infinite, and so are both estimates if the likelihood never stops
    rising.

    Attributes
    ----------
    growth, growth_interval
        Per 4N generations.
    statistic, p_value
        Twice the log-likelihood ratio against constant size, and its test.
    profile
        Growth rates, and the log-likelihood at the best θ for each.
    """

    figures = (*Fit.figures, "growth", "growth_interval", "p_value")

    growth_interval: tuple[float, float]
    statistic: float
    p_value: float
    profile: tuple[Floats, Floats] = field(repr=False)
    _fitted_growth: float

    @property
    def growth(self) -> float:
        return self._fitted_growth

    def _answer(self) -> list[str]:
        def estimate(value: float, ends: tuple[float, float]) -> str:
            low, high = map(significant, ends)
            reach = f"{low} to {high}" if math.isfinite(ends[1]) else f"{low} or more"
            point = f"= {significant(value)}" if math.isfinite(value) else "has no finite estimate"
            return f"{point}, {100 * self.level:g}% interval {reach}"

        return [
            f"θ per locus {estimate(self.theta, self.interval)}",
            f"growth per {self.time_unit} {estimate(self.growth, self.growth_interval)}",
            *self._size(),
            f"against constant size: p = {self.p_value:.2g} (statistic {self.statistic:.1f})",
            *self._maximum(),
        ]
