"""Whether an importance-sampling estimate and its standard error can be believed."""

import math

import numpy as np

from coalescent._util.arrays import Floats

MIN_ESS = 100
MAX_TAIL_SHAPE = 0.7
# A tail cannot matter while its largest weight holds less than this share of the squared weights.
HARMLESS_SHARE = 0.01


def tail_shape(largest: Floats) -> float:
    """The shape of a generalised Pareto law fitted to the excess of weights, largest first, over the last.

    This is the estimator of Zhang and Stephens (2009): a likelihood-weighted mean over a grid of scales.
    """
    excess = (largest - largest[-1])[::-1]
    excess = excess[excess > 1e-9 * largest[0]]
    if excess.size < 5:
        # So few values stand out that there is no tail to fit: none at all, or a handful of outliers.
        return -math.inf if excess.size == 0 else math.inf
    points = 30 + math.isqrt(excess.size)
    spread = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rates = 1 / excess[-1] + spread / (3 * excess[excess.size // 4])
    rates = rates[np.abs(rates) * excess[-1] > 1e-9]
    shapes = np.log1p(-np.outer(rates, excess)).mean(axis=1)
    log_likelihoods = excess.size * (np.log(-rates / shapes) - shapes - 1)
    rate = np.average(rates, weights=np.exp(log_likelihoods - log_likelihoods.max()))
    return float(np.log1p(-rate * excess).mean())


def judge(ess: float, draws: int, log_shares: list[float]) -> tuple[float, str | None]:
    """The factor by which to widen a standard error, and the reason to distrust the estimate if there is one.

    ``log_shares`` are the logs of the largest weights as shares of all weight, largest first.
    """
    if ess < MIN_ESS:
        return 1.0, f"the effective sample size is only {ess:.0f} after {draws:,} draws"
    if math.exp(2 * log_shares[0]) * ess < HARMLESS_SHARE:
        return 1.0, None
    shape = tail_shape(np.exp(log_shares[: min(draws // 5, 3 * math.isqrt(draws)) + 1]))
    # A heavy tail hides weight that has not been drawn yet. This follows the spread of errors over their
    # standard errors that Pareto weights of each shape give.
    widening = 1 + 6.5 * (min(max(shape, 0.4), MAX_TAIL_SHAPE) - 0.4) ** 2
    if shape < min(MAX_TAIL_SHAPE, 1 - 1 / math.log10(ess)):
        return widening, None
    return widening, f"the weights have a heavy tail (Pareto shape {shape:.2f}), so the error is unknown"
