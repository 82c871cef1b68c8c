"""What a history predicts for the classes of the data, with each site at its own sample size."""

import math
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Floats, Integers
from coalescent.engines.spectrum.counts import Counts, class_of
from coalescent.engines.spectrum.expected import (
    History,
    coalescence_rates,
    expected_spectrum,
    growth_waits,
    waits,
    weights,
    without_one,
)

# Growth is searched as its pace, ln(1 + growth). Beyond this rate the genealogy is all but a star.
MAX_GROWTH = 1e6
MAX_PACE = math.log1p(MAX_GROWTH)
_TINY = 1e-300


class Composite:
    """The likelihood that takes the count of each class for an independent Poisson number.

    Its maximum is right under any linkage. Its curvature is right only without any, so it gives no interval.

    Attributes
    ----------
    observed
        The mutations in each class.
    sorting
        The mutations of each class (rows) that are expected for a unit of branch with 1 to n − 1 descendants.
    """

    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self.observed: Floats = counts.mutations.sum(axis=0)
        self.rates = coalescence_rates(counts.n)
        self.sorting = self._sorting()

    def _sorting(self) -> Floats:
        counts = self.counts
        exposure = dict(zip(counts.called.tolist(), counts.exposure.sum(axis=0), strict=True))
        matrix = np.zeros((len(self.observed), counts.n + 1))
        for n in range(int(counts.called[0]), counts.n + 1):
            if n > counts.called[0]:
                # One more sequence, which was not called, is among b carriers with chance b / n.
                chance = np.arange(1, n + 1) / n
                matrix[:, 1 : n + 1] += chance * (matrix[:, :n] - matrix[:, 1 : n + 1])
            matrix[self._classes(n), np.arange(1, n)] += exposure.get(n, 0.0)
        return self._misread(matrix[:, 1:-1])

    def _classes(self, called: int) -> Integers:
        carriers = np.arange(1, called)
        return class_of(carriers if self.counts.polarised else np.minimum(carriers, called - carriers))

    def _misread(self, spectra: Floats) -> Floats:
        return spectra + self.counts.misread_share * (spectra[..., ::-1] - spectra)

    @cached_property
    def by_wait(self) -> Floats:
        """What a unit of each wait (rows) adds to each class."""
        rows = weights(self.counts.n)
        batches = iter(lambda: list(islice(rows, 64)), [])
        return np.vstack([np.array(batch) @ self.sorting.T for batch in batches])

    def expected(self, history: History) -> Floats:
        """The mutations in each class at θ = 1."""
        return np.maximum(waits(self.counts.n, history) @ self.by_wait, _TINY)

    def spectrum(self, history: History, n: int) -> Floats:
        """The spectrum of n sequences at θ = 1, from 0 carriers to n, as the outgroup would make it look."""
        return np.pad(self._misread(expected_spectrum(n, history)), 1)

    def expected_by_stretch(self, history: History) -> Floats:
        """A row like `expected` for each stretch."""
        spectrum, by_called = self.spectrum(history, self.counts.n), []
        for called in self.counts.called[::-1].tolist():
            while len(spectrum) > called + 1:
                spectrum = without_one(spectrum)
            by_called.append(np.bincount(self._classes(called), spectrum[1:-1], len(self.observed)))
        return self.counts.exposure @ np.array(by_called[::-1])

    def under_growth(self, paces: ArrayLike) -> tuple[Floats, Floats]:
        """For each pace, `expected`, and the score for growth of a mutation in each class.

        The score has mean 0 and variance 1 at that pace, so θ does not enter it.
        """
        times, slopes = growth_waits(self.rates, np.expm1(paces))
        expected = np.maximum(times @ self.by_wait, _TINY)
        shares, scores = expected / expected.sum(axis=-1, keepdims=True), slopes @ self.by_wait / expected
        scores -= (shares * scores).sum(axis=-1, keepdims=True)
        return expected, scores / np.sqrt((shares * scores**2).sum(axis=-1, keepdims=True))

    def profile(self, paces: ArrayLike) -> Floats:
        """The log-likelihood at the best θ for each pace, up to a constant."""
        expected = self.under_growth(paces)[0]
        return np.asarray(np.log(expected / expected.sum(axis=-1, keepdims=True)) @ self.observed)

    def best_pace(self) -> float:
        """The maximum of `profile`: the best of a coarse grid, and then the root of the score beside it."""
        paces = np.linspace(0, MAX_PACE, 15)
        best = int(self.profile(paces).argmax())
        low, high = paces[max(best - 1, 0)], paces[min(best + 1, len(paces) - 1)]
        for _ in range(4):
            paces = np.linspace(low, high, 6)
            scores = self.under_growth(paces)[1] @ self.observed
            if scores[0] <= 0 or (scores > 0).all():
                return float(low if scores[0] <= 0 else high)
            past = int(np.argmax(scores <= 0))
            low, high = paces[past - 1 : past + 1]
        return float(low + (high - low) * scores[past - 1] / (scores[past - 1] - scores[past]))
