"""Regression adjustment (Beaumont, Zhang and Balding 2002), with Blum and François's (2010)
variance correction.
"""

from functools import cached_property, partial

import numpy as np

from coalescent._util.arrays import Floats

# A statistic is redundant if earlier ones leave less than this share of its variance. Exact dependence leaves
# about 1e-13 once values have been printed to six decimals, far above the precision of a double.
REDUNDANT = 1e-9
# The rows surround a target that is within this Mahalanobis distance of their mean.
SURROUNDED = 3.0
PENALTIES = np.logspace(-5, 1, 13)
R_PENALTIES = (1e-4, 1e-3, 1e-2)


class Design:
    """Makes predictors of statistics: it standardises them, and drops constant or dependent ones."""

    def __init__(self, statistics: Floats, target: Floats, weights: Floats) -> None:
        self.weights = weights / weights.sum()
        mean = self.weights @ statistics
        centred = statistics - mean
        covariance = centred.T @ (centred * self.weights[:, None])
        variance, left = covariance.diagonal(), covariance.copy()
        self.used: list[int] = []
        for column in range(len(mean)):
            if (
                variance[column] > 1e-20 * (1 + mean[column] ** 2)
                and left[column, column] > REDUNDANT * variance[column]
            ):
                self.used.append(column)
                left -= np.outer(left[column], left[column]) / left[column, column]
        sd = np.sqrt(variance[self.used])
        self.rows, self.target = centred[:, self.used] / sd, (target - mean)[self.used] / sd
        self.correlation = covariance[np.ix_(self.used, self.used)] / np.outer(sd, sd)
        self.effective_size = float(1 / (self.weights @ self.weights))

    @property
    def is_determined(self) -> bool:
        """Tells whether there are rows enough for residuals to mean something."""
        return self.effective_size >= 3 * (len(self.used) + 1)

    @cached_property
    def surrounds_target(self) -> bool:
        """Tells whether the target lies among the rows, as it does unless it is at the edge of the table."""
        return bool(self.target @ np.linalg.solve(self.correlation, self.target) <= SURROUNDED**2)

    def predict(self, y: Floats, ridge: bool) -> tuple[Floats, float]:
        """Returns the fit at each row and at the target. A ridge's penalty is cross-validated."""
        mean = self.weights @ y
        spread, axes = np.linalg.eigh(self.correlation)
        moments = axes.T @ (self.rows.T @ (self.weights * (y - mean)))
        penalty = 0.0
        if ridge:
            kept = spread / (spread + PENALTIES[:, None])
            error = self.weights @ (y - mean) ** 2 - (kept * (2 - kept)) @ (moments**2 / spread)
            penalty = PENALTIES[np.argmin(error / (self.effective_size - 1 - kept.sum(axis=1)) ** 2)]
        slopes = axes @ (moments / (spread + penalty))
        return mean + self.rows @ slopes, float(mean + self.target @ slopes)


def _r_ridge(statistics: Floats, target: Floats, weights: Floats, y: Floats) -> tuple[Floats, float]:
    """Repeats the ridge of R's abc, which weights every column but the intercept."""
    root = np.sqrt(weights)
    x, response = statistics * root[:, None], y * root
    mean, sd = x.mean(axis=0), np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    left, values, right = np.linalg.svd((x - mean) / sd, full_matrices=False)
    moments = left.T @ (response - response.mean())
    slopes = np.array([right.T @ (moments * values / (values**2 + each)) / sd for each in R_PENALTIES])
    fits = np.median(response.mean() + (np.vstack([statistics, target]) - mean) @ slopes.T, axis=1)
    return fits[:-1], float(fits[-1])


def adjust(
    y: Floats,
    statistics: Floats,
    target: Floats,
    weights: Floats,
    method: str = "loclinear",
    correct_variance: bool = True,
    design: Design | None = None,
) -> Floats:
    """Moves each accepted value to where it would be had its statistics been the target's."""
    design = design or Design(statistics, target, weights)
    predict = (
        partial(_r_ridge, statistics, target, weights)
        if method == "ridge-r"
        else partial(design.predict, ridge=method == "ridge")
    )
    fitted, centre = predict(y)
    residuals = y - fitted
    shift = 0.0 if method == "ridge-r" else float(residuals.mean())
    residuals = residuals - shift
    # The log of a squared residual is so noisy that its trend cannot be followed beyond the rows.
    if correct_variance and design.surrounds_target and (typical := np.mean(residuals**2)) > 0:
        spread, at_target = predict(np.log(np.maximum(residuals**2, 1e-24 * typical)))
        residuals = residuals * np.exp(np.minimum((at_target - spread) / 2, 100))
    return centre + shift + residuals
