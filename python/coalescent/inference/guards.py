"""Refuses data that are plainly not a random sample from one population, and names the choice.

Data that follow the model are refused in under 1% of runs, which ``benches/guards.py`` measures.
"""

import math
from collections.abc import Sequence

import numpy as np

from coalescent import _core
from coalescent._util.checks import truth
from coalescent._util.wording import listed
from coalescent.alignments.tallies import Tally
from coalescent.descriptive.structure import measure_structure
from coalescent.descriptive.variation import Variation
from coalescent.engines.joining import join_linked
from coalescent.engines.recombination import require_one_genealogy
from coalescent.errors import InputError
from coalescent.samples.data import Data, about_locus, checked_data, samples_of, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

STRUCTURE_P = 0.002
# So many identical pairs must be missing from one locus before it is taken for a list of haplotypes.
MISSING_TWINS = 5.2
# Fewer rows cannot show that: a site with three alleles alone puts three of them one step apart.
MIN_ROWS_COMPARED, MAX_ROWS_COMPARED = 6, 1000


def checked_source(
    sample: object, *, inheritance: str | None, pool: bool, random_sample: bool
) -> Data | Loci | Sequence[Tally]:
    """As `checked_sample`, for an analysis that also takes the tallies of a whole genome."""
    if isinstance(sample, list | tuple) and sample and all(isinstance(each, Tally) for each in sample):
        return checked_tallies(sample, pool=pool)
    return checked_sample(sample, inheritance=inheritance, pool=pool, random_sample=random_sample)


def checked_sample(
    sample: object, *, inheritance: str | None = None, pool: bool = False, random_sample: bool = False
) -> Data | Loci:
    """The data for an estimate under one population. Each keyword may instead be the sample's own option."""
    data = declared(checked_data(sample, loci=True), inheritance)
    faults = []
    for is_waived, refuse in (
        (truth("random_sample", random_sample), refuse_haplotype_lists),
        (truth("pool", pool), _refuse_structure),
    ):
        try:
            if not is_waived:
                refuse(data)
        except InputError as error:
            faults.append(str(error))
    # One message has both, so that the user is not refused twice.
    if faults:
        raise InputError(". Also, ".join(faults))
    return data


def on_one_genealogy(sample: object) -> Data | Loci:
    """The data for a likelihood, which has no other method to turn to if they recombine."""
    data = checked_data(sample, loci=True)
    if sequences_of(data):
        require_one_genealogy(data, "likelihood on one tree")
    return data


def declared(data: Data | Loci, inheritance: str | None) -> Data | Loci:
    """The data with this mode of inheritance, and with any genes that share one genealogy joined."""
    loci = [
        each.with_options(inheritance=inheritance)
        if inheritance is not None and isinstance(each, Sample)
        else each
        for each in samples_of(data)
    ]
    if not isinstance(data, Loci):
        return loci[0]
    if data.given_rates is None and len(joined := join_linked(loci)) < len(loci):
        return joined[0]
    return Loci(loci, data.given_rates)


def refuse_haplotype_lists(data: Data | Loci) -> None:
    # One population may be too small to show what the whole file does.
    missing = [max(map(missing_twins, {each, each.whole})) for each in sequences_of(data)]
    if not missing:
        return
    # One locus of many must stand out further; but loci that all lack some pairs bear each other out.
    stands_out = max(missing) >= MISSING_TWINS + 2.5 * math.log(len(missing))
    if stands_out or sum(missing) >= MISSING_TWINS + 2.5 * (len(missing) - 1):
        with about_locus(data, int(np.argmax(missing))):
            raise InputError(
                "many sequences are one step apart and yet none are equal, so these look like distinct "
                "haplotypes without their counts, which would make θ far too high and suggest false growth. "
                "Give each haplotype's count with --counts FILE (in Python, counts=), or, if every "
                "sampled sequence is in the file, say so with --random-sample (random_sample=True)"
            )


def missing_twins(sample: Sample) -> float:
    """How many identical pairs a random sample like this would have, where it seems to have none.

    Mutations fall at random on any genealogy, so a sequence with a₁ neighbours one step away and a₂ two steps
    away should have at least a₁²/2a₂ copies. That is too many where neighbours grow commoner with distance,
    as after fast growth, so it is discounted by the share that lie three steps away.
    """
    if sample.has_counts or sample.random_sample or not sample.phased or sample.n < MIN_ROWS_COMPARED:
        return 0.0
    variation = Variation.of(sample)
    cells, copies = variation.cells[:MAX_ROWS_COMPARED], variation.copies[:MAX_ROWS_COMPARED]
    is_called = cells < len(sample.alphabet)
    if (copies[is_called.all(axis=1)] > 1).any():
        return 0.0
    steps = _core.differences(cells).reshape(len(cells), -1)
    is_first = ~np.tril(steps == 0, -1).any(axis=1)
    one, two, three = ((steps[is_first][:, is_first] == distance).sum(axis=1) for distance in (1, 2, 3))
    near = one + two + 1
    expected = float(np.sum(one**2 / (2 * (two + 1)) * near / (near + three)))
    seen = int(copies.sum() - is_first.sum())
    if seen == 0:
        return expected
    # A pair one step apart looks equal if either lacks that site. This is the log ratio of two Poisson laws.
    by_gaps = one.sum() * (1 - is_called.mean())
    return max(expected - seen * math.log1p(expected / by_gaps), 0.0) if by_gaps else 0.0


def _refuse_structure(data: Data | Loci) -> None:
    measured = (measure_structure(each) for each in sequences_of(data) if not each.pool)
    found = [each for each in measured if each]
    if not found:
        return
    # Fisher's method joins the loci: −Σ ln p has a gamma law, whose tail is a sum of Poisson terms.
    evidence = -sum(math.log(each.p) for each in found)
    terms = (k * math.log(evidence + 1e-300) - evidence - math.lgamma(k + 1) for k in range(len(found)))
    if (p := sum(map(math.exp, terms))) <= STRUCTURE_P:
        phi_st = np.mean([each.phi_st for each in found])
        raise InputError(
            f"the populations clearly differ (Φ_ST = {phi_st:.2f}, p ≤ {max(p, 1e-9):.1g}), but the model "
            "is one population, so θ and ages would be too high and growth hidden. Estimate their sizes "
            "and gene flow with 'coalescent migration' (in Python, migration()), analyse each apart with "
            "--by-population (sample.by_population()), or all as one with --pool (pool=True)"
        )


def checked_tallies(tallies: Sequence[Tally], *, pool: bool) -> Sequence[Tally]:
    """Counts of alleles do not show whether populations differ, so the user must say."""
    labels = list(dict.fromkeys(label for tally in tallies for label in tally.populations))
    if len(labels) > 1 and not truth("pool", pool):
        raise InputError(
            f"the data come from several populations ({listed(labels)}), but the model is one. Choose one "
            "with --population (in Python, population=), or analyse all as one with --pool (pool=True)"
        )
    return tallies
