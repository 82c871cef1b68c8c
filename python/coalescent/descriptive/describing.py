"""The tables that a paper gives before any model: diversity, neutrality tests, mismatches and structure."""

import math
import numbers
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from coalescent._util.checks import resolve_seed, resolve_threads, whole_number
from coalescent._util.wording import counted, listed, quoted
from coalescent.alignments.alignment import is_known
from coalescent.descriptive import amova, diversity, neutrality
from coalescent.descriptive.amova import Level
from coalescent.descriptive.description import Description
from coalescent.descriptive.diversity import Diversity
from coalescent.descriptive.mismatch import GROWTH_RATES, mismatch_of
from coalescent.descriptive.pairs import Pair, compare_pairs, fisher, pairs_over_loci
from coalescent.descriptive.randomness import Randomness
from coalescent.descriptive.variation import Variation, population_indices
from coalescent.errors import InputError
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

MAX_SEQUENCES, MAX_DISTINCT, MAX_POPULATIONS, MAX_REPLICATES = 50_000, 5000, 300, 10_000_000
# The tests of all sequences together are gathered under this key, and each population's under its label.
ALL = None
OverLoci = dict[str | None, neutrality.MeanOverLoci]


def describe(
    data: Sample | Sequence[Sample] | Loci,
    *,
    groups: Mapping[str, str] | None = None,
    growth: float | None = None,
    simulations: int = 10_000,
    permutations: int = 10_000,
    random_seed: int | None = None,
    num_threads: int | None = None,
) -> Description:
    """Diversity, neutrality tests, the mismatch distribution and structure, for one locus or several.

    Parameters
    ----------
    data
        A sample, or one for each of several unlinked loci.
    groups
        Each population's group, for a nested AMOVA. By default the data's own, if they have any.
    growth
        The exponential rate, per 4N generations, for the expected mismatches. By default it is fitted.
    simulations, permutations
        How many stand behind each p-value. With 0, those p-values are left out.
    random_seed, num_threads
        A seed gives the same result on any number of threads. By default a fresh seed, and every core.
    """
    samples = data.samples if isinstance(data, Loci) else data if isinstance(data, list | tuple) else [data]
    loci = [each for each in samples if isinstance(each, Sample)]
    if not loci or len(loci) < len(samples):
        raise InputError("describe needs a Sample, such as read() returns, or a list of them")
    if growth is not None and not (isinstance(growth, numbers.Real) and 0 <= growth <= GROWTH_RATES[-1]):
        raise InputError(f"growth must be a number from 0 to {GROWTH_RATES[-1]:g}, not {growth!r}")
    if groups is not None and not isinstance(groups, Mapping):
        raise InputError(f"groups must be a dictionary from each population to its group, not {groups!r}")
    randomness = Randomness(
        resolve_seed(random_seed),
        resolve_threads(num_threads),
        whole_number("permutations", permutations, 0, MAX_REPLICATES),
        whole_number("simulations", simulations, 0, MAX_REPLICATES),
    )
    variations = [_checked(sample) for sample in loci]
    tests: OverLoci = defaultdict(neutrality.MeanOverLoci)
    described = [
        _describe_locus(sample, variation, groups, growth, randomness, tests)
        for sample, variation in zip(loci, variations, strict=True)
    ]
    if len(loci) == 1:
        return described[0]
    names = [os.path.basename(sample.source or "") for sample in loci]
    if len(set(names)) < len(names):
        names = [sample.source or "" for sample in loci]
    if "" in names or len(set(names)) < len(names):
        names = [f"locus {number}" for number in range(1, len(loci) + 1)]
    return _over_loci(dict(zip(names, described, strict=True)), tests, randomness)


def _checked(sample: Sample) -> Variation:
    if sample.n > MAX_SEQUENCES:
        raise InputError(f"describe takes at most {MAX_SEQUENCES:,} sequences, and there are {sample.n:,}")
    variation = Variation.of(sample)
    if len(variation.labels) > MAX_POPULATIONS:
        raise InputError(
            f"describe takes at most {MAX_POPULATIONS} populations, not {len(variation.labels):,}"
        )
    distinct = max(len(variation.cells), 0 if sample.phased else sample.n // 2)
    if len(variation.labels) > 1 and distinct > MAX_DISTINCT:
        raise InputError(
            f"populations can be compared with at most {MAX_DISTINCT:,} distinct sequences, and there are "
            f"{distinct:,}; describe each with --population (in Python, population=)"
        )
    return variation


def _describe_locus(
    sample: Sample,
    variation: Variation,
    groups: Mapping[str, str] | None,
    growth: float | None,
    randomness: Randomness,
    over_loci: OverLoci,
) -> Description:
    phased = sample.phased
    has_haplotypes = phased and sample.has_complete_columns
    structure = _compare(variation, sample.groups if groups is None else groups, has_haplotypes, randomness)
    recombines = randomness.simulations > 0 and neutrality.shows_recombination(sample, randomness.threads)
    haplotypes = variation.haplotypes()[0]
    parts: dict[str | None, tuple[Variation, Variation, int | None]] = {ALL: (variation, haplotypes, None)}
    if sample.populations:
        private = diversity.private_haplotypes(haplotypes.members)
        for index, label in enumerate(variation.labels):
            parts[label] = variation.population(index), haplotypes.population(index), private[index]

    rows, mismatches, sites = {}, {}, _sites_compared(sample)
    for key, (part, own_haplotypes, own_private) in parts.items():
        tests = neutrality.run_tests(part, phased, recombines, randomness)
        over_loci[key].add(tests)
        fields = diversity.of_sites(part, sites[key]) | neutrality.as_fields(tests)
        if has_haplotypes:
            fields |= diversity.of_haplotypes(own_haplotypes, own_private)
        rows[key] = Diversity(part.n, **fields)
        mismatches[key] = mismatch_of(part, growth) if phased else None

    levels, nested, pairs, notes = structure
    return Description(
        all=rows[ALL],
        populations={label: row for label, row in rows.items() if label is not ALL},
        phi_st=levels[0].phi if levels else math.nan,
        phi_st_p=levels[0].p if levels else math.nan,
        amova=levels,
        amova_groups=nested,
        pairs=pairs,
        mismatch=mismatches[ALL],
        population_mismatches={
            label: each for label, each in mismatches.items() if label is not ALL and each
        },
        loci={},
        simulations=randomness.simulations,
        permutations=randomness.permutations,
        random_seed=randomness.seed,
        notes=(*sample.reading_notes, *_data_notes(sample, variation, recombines), *notes),
    )


def _sites_compared(sample: Sample) -> dict[str | None, int | None]:
    """For all sequences and for each population, the sites at which two or more of them have a value."""
    patterns, (labels, populations) = sample.patterns, population_indices(sample)
    length = patterns.pairwise_coverage.sites
    if length is None or not patterns.cells.size:
        return dict.fromkeys([ALL, *labels], length)
    known = is_known(patterns.cells)
    gappy = known[:, ~known.all(axis=0)]
    called = [
        np.einsum("r,rs->s", patterns.counts[rows], gappy[rows])
        for rows in np.arange(len(labels))[:, None] == populations
    ]
    lost = [(each < 2).sum() / known.shape[1] for each in [np.sum(called, axis=0), *called]]
    return {key: round(length * (1 - share)) for key, share in zip([ALL, *labels], lost, strict=True)}


def _compare(
    variation: Variation, groups: Mapping[str, str] | None, has_haplotypes: bool, randomness: Randomness
) -> tuple[tuple[Level, ...], tuple[Level, ...], tuple[Pair, ...], list[str]]:
    """The AMOVA by population, that by group, the pairs, and notes on them."""
    labels, sizes, notes = variation.labels, variation.sizes, []
    if len(labels) < 2:
        return (), (), (), ["There are no populations to put in groups."] if groups and not labels[0] else []
    if stray := [quoted(label) for label in labels if groups and label not in groups]:
        raise InputError(f"no group is given for {listed(stray)}")
    units = amova.Units.sequences(variation)
    differences, haplotypes = units.sums(amova.DIFFERENCES), units.sums(amova.HAPLOTYPES)
    if variation.diploids is not None:
        units = amova.Units.individuals(variation, variation.diploids)
    if not has_haplotypes:
        haplotypes = np.full_like(haplotypes, np.nan)
    levels = amova.among_populations(differences, sizes, units.p_among_populations(randomness))
    nested: tuple[Level, ...] = ()
    if groups:
        names, grouping = np.unique([str(groups[label]) for label in labels], return_inverse=True)
        if 1 < len(names) < len(labels) < variation.n:
            nested = amova.among_groups(differences, sizes, grouping, levels[0].p, units, randomness)
        else:
            notes.append("An AMOVA by group needs two groups, one of them with several populations.")
    pairs = compare_pairs(labels, sizes, (differences, haplotypes), units, randomness)
    if randomness.permutations and len(pairs) > 0.05 * (randomness.permutations + 1):
        notes.append(
            f"With {counted(len(pairs), 'pair')}, an adjusted p-value can reach 0.05 only with more than "
            f"{20 * len(pairs):,} permutations (--permutations; in Python, permutations=)."
        )
    if levels[0].p <= 0.05:
        notes.append("The populations differ, so the tests of all sequences also reflect that.")
    return levels, nested, pairs, notes


def _data_notes(sample: Sample, variation: Variation, recombines: bool) -> list[str]:
    notes = []
    if recombines:
        notes.append(
            "The locus seems to recombine, so Fs and raggedness have no p-values: theirs would be too small. "
            "If it cannot, as for mtDNA or Y, say so with --non-recombining (in Python, recombining=False)."
        )
    if not sample.phased:
        notes.append(
            "The genotypes are unphased, so what needs haplotypes is left out, and individuals are permuted."
        )
    gappy = int((~is_known(sample.patterns.cells)).any(axis=0).sum())
    if gappy:
        notes.append(
            f"{counted(gappy, 'column')} ({(~variation.complete).sum():,} variable) had a gap or an unknown "
            "value in some sequence. S, π, θ, Φ_ST, d_xy and d_a leave those values out pair by pair. "
            "Haplotypes and F_ST leave out the whole column; a row's tests and mismatches do so if one of "
            "its own sequences lacks the value."
        )
    return notes


def _over_loci(loci: dict[str, Description], tests: OverLoci, randomness: Randomness) -> Description:
    each = list(loci.values())
    labels = dict.fromkeys(label for locus in each for label in locus.populations)
    compared = [locus for locus in each if not math.isnan(locus.phi_st)]
    among, within = (sum(locus.amova[level].variance for locus in compared) for level in (0, 1))
    # A note that holds for every locus is given once.
    common = [note for note in each[0].notes if all(note in locus.notes for locus in each)]
    own = [f"{name}: {note}" for name, locus in loci.items() for note in locus.notes if note not in common]
    return Description(
        all=diversity.mean_over_loci([locus.all for locus in each], tests[ALL].outcomes()),
        populations={
            label: diversity.mean_over_loci(
                [locus.populations[label] for locus in each if label in locus.populations],
                tests[label].outcomes(),
            )
            for label in labels
        },
        phi_st=amova.ratio(among, among + within),
        phi_st_p=fisher([locus.phi_st_p for locus in compared]),
        amova=(),
        amova_groups=(),
        pairs=pairs_over_loci([locus.pairs for locus in each]),
        mismatch=None,
        population_mismatches={},
        loci=loci,
        simulations=randomness.simulations,
        permutations=randomness.permutations,
        random_seed=randomness.seed,
        notes=("The p-values over loci take them to be unlinked.", *common, *own),
    )
