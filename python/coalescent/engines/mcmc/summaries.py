"""What many genealogies say together: the ages of mutations, the ancestor's sequence, and one tree."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Alleles, Floats, Integers
from coalescent.engines.mcmc.draws import Genealogies, Indices


@dataclass(frozen=True, eq=False)
class MutationAges:
    """The mutations that the sample shows, by site and then from the oldest.

    A site has as many as in the draw with fewest. In each draw those are the ones that most sequences inherit
    unchanged, which leaves out the hidden ones. ``changes`` has the two bases of each, as it most often goes,
    and ``ages`` has a row for each draw, in 4N generations.
    """

    sites: Indices
    changes: Alleles
    ages: Floats


@dataclass(frozen=True, eq=False)
class Roots:
    """The root's ``sequences`` at the variable sites, likeliest first, with their ``probabilities``."""

    sequences: Alleles
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class SummaryTree:
    """The draw with the greatest product of its clades' probabilities, which are its ``support``.

    ``ages`` has a row for each draw, in 4N generations: the age there of each tip, and then of the common
    ancestor of each clade. A clade is older than those within it in every row, and so in its median and mean
    too.
    """

    draw: int
    children: Indices
    support: Floats
    ages: Floats


def mutation_ages(genealogies: Genealogies) -> MutationAges:
    sites, changes, ages = _core.mutation_ages(genealogies)
    return MutationAges(sites, changes.reshape(-1, 2), ages.reshape(len(genealogies), sites.size))


def ancestral_states(genealogies: Genealogies) -> Floats:
    """For each variable site, the probability that the root had A, C, G and T."""
    return np.stack([(genealogies.root_bases == base).mean(axis=0) for base in range(4)], axis=1)


def roots(genealogies: Genealogies) -> Roots:
    bases = genealogies.root_bases
    counts = Counter(row.tobytes() for row in bases).most_common()
    sequences = np.frombuffer(b"".join(row for row, _ in counts), np.uint8).reshape(
        len(counts), bases.shape[1]
    )
    return Roots(sequences, np.array([count for _, count in counts]) / len(bases))


def summary_tree(children: Indices | Integers, times: Floats) -> SummaryTree:
    """From the arrays of `Genealogies`, or any others in which each node is numbered after its children."""
    joined = np.ascontiguousarray(children, np.uint32)
    draw, support, ages = _core.summary_tree(joined, np.ascontiguousarray(times))
    tips = times[:, : support.size + 1]
    return SummaryTree(draw, joined[draw], support, np.hstack([tips, ages.reshape(len(tips), -1)]))
