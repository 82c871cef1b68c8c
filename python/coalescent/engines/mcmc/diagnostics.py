"""Whether chains agree, and how many independent draws they are worth (Vehtari et al. 2021)."""

from dataclasses import dataclass

import numpy as np

from coalescent._util.arrays import Floats


@dataclass(frozen=True)
class Diagnosis:
    """Rank-normalised split R̂, and the effective sample sizes of the bulk and of the worse 5% tail."""

    r_hat: float
    bulk_ess: float
    tail_ess: float

    @property
    def ess(self) -> float:
        return min(self.bulk_ess, self.tail_ess)


def diagnose(draws: Floats) -> Diagnosis:
    """From a row for each chain."""
    half = draws.shape[1] // 2
    if half < 4:
        return Diagnosis(np.inf, 0.0, 0.0)
    halves = np.concatenate([draws[:, :half], draws[:, -half:]])
    low, median, high = np.quantile(halves, [0.05, 0.5, 0.95])
    scores = _normal_scores(halves)
    r_hat = max(_r_hat(scores), _r_hat(_normal_scores(np.abs(halves - median))))
    tail_ess = min(effective_size(1.0 * (halves <= low)), effective_size(1.0 * (halves <= high)))
    return Diagnosis(r_hat, effective_size(scores), tail_ess)


def _normal_scores(draws: Floats) -> Floats:
    from scipy.special import ndtri

    _, which, counts = np.unique(draws, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    scores: Floats = ndtri((ranks - 0.375) / (draws.size + 0.25))[which].reshape(draws.shape)
    return scores


def _variances(draws: Floats) -> tuple[float, float]:
    """The variance within chains, and the estimate that counts their differences too."""
    within = float(draws.var(axis=1, ddof=1).mean())
    return within, within * (1 - 1 / draws.shape[1]) + float(draws.mean(axis=1).var(ddof=1))


def _r_hat(draws: Floats) -> float:
    if np.ptp(draws) == 0:
        return 1.0
    within, pooled = _variances(draws)
    return float(np.sqrt(pooled / within)) if within else np.inf


def effective_size(draws: Floats) -> float:
    """Of the mean of two chains or more, by Geyer's initial monotone sequence."""
    if np.ptp(draws) == 0:
        return float(draws.size)
    length = draws.shape[1]
    padded = 1 << (2 * length - 1).bit_length()
    power = np.abs(np.fft.rfft(draws - draws.mean(axis=1, keepdims=True), padded)) ** 2
    covariances = np.fft.irfft(power.mean(axis=0), padded)[: length - length % 2] / length
    within, pooled = _variances(draws)
    correlations = 1 - (within - covariances) / pooled
    correlations[0] = 1
    pairs = np.minimum.accumulate(correlations.reshape(-1, 2).sum(axis=1))
    return float(draws.size / max(2 * pairs[pairs > 0].sum() - 1, 1 / np.log10(draws.size)))
