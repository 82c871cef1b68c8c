"""A quick test of whether later sequences lie further from the root, which needs no Markov chain."""

from collections.abc import Sequence

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent.alignments.dates import Dates
from coalescent.samples.sample import Sample

SEED, PERMUTATIONS = 1, 1999
MAX_LOCI, MAX_ROWS, MAX_SITES = 50, 600, 3000
# The root is sought at so many places on each of so many paths through the tree.
PATHS, PLACES = 48, 9


def signal_p_value(loci: Sequence[tuple[Sample, Dates]]) -> float:
    """Of how well the dates follow the distances from the best root, against the same for shuffled dates."""
    rng = np.random.default_rng(SEED)
    scores = np.sum([_scores(*locus, rng) for locus in loci[:MAX_LOCI]], axis=0)
    return float(np.mean(scores >= scores[0] - 1e-9))


def _scores(sample: Sample, dates: Dates, rng: np.random.Generator) -> Floats:
    """For the true dates and then for each shuffle, in standard deviations of the shuffles.

    The heights show a trend over the whole tree. Where the tree is much deeper than the dates, chance
    mutations on its long branches drown that, and the contrasts between close relatives show more.
    """
    rows = rng.permutation(len(sample.names))[:MAX_ROWS]
    distances = _distances(sample, rows)
    heights, closeness = _heights(distances), (1 + distances) ** -2.0
    contrasts = heights * closeness.sum(axis=0) - heights @ closeness
    times = np.tile(dates.middle[rows] - dates.middle[rows].mean(), (1 + PERMUTATIONS, 1))
    times[1:] = rng.permuted(times[1:], axis=1)
    best = np.array([(_standardised(each) @ times.T).max(axis=0) for each in (heights, contrasts)])
    return np.asarray(_standardised(best).max(axis=0))


def _standardised(rows: Floats) -> Floats:
    return np.asarray((rows - rows.mean(axis=1, keepdims=True)) / (rows.std(axis=1, keepdims=True) + 1e-9))


def mean_differences(sample: Sample) -> float:
    """Between two rows, over the whole locus."""
    rows = np.random.default_rng(SEED).permutation(len(sample.names))[:MAX_ROWS]
    return float(_distances(sample, rows).mean())


def _distances(sample: Sample, rows: Integers) -> Floats:
    """The sites that a pair lacks count like those that it has."""
    cells = sample.patterns.cells[rows]
    varying = np.flatnonzero(np.bitwise_and.reduce(cells, axis=0) == 0)
    cells = cells[:, varying[:: 1 + varying.size // MAX_SITES]]
    bases = [(cells == 1 << base).astype(np.float32) for base in range(4)]
    is_called = np.sum(bases, axis=0)
    shared = (is_called @ is_called.T).astype(float)
    return np.asarray((shared - sum(each @ each.T for each in bases)) * varying.size / np.maximum(shared, 1))


def _heights(distances: Floats) -> Floats:
    """A row for each possible root, with each sequence's distance from it.

    The roots lie on the paths from one outlying sequence to others. Three distances tell where a third
    sequence branches off such a path, so no tree need be built.
    """
    outlying = distances[distances.mean(axis=1).argmax()]
    lengths = outlying[:PATHS, None]
    forks = (outlying + lengths - distances[:PATHS]) / 2
    places = np.linspace(0, 1, PLACES)[:, None, None] * lengths
    return np.asarray(np.abs(forks - places) + outlying - forks).reshape(-1, outlying.size)
