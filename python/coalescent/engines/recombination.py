"""Decides whether each locus has one genealogy or recombines, where the user has not said.

Sites conflict by recombination or by repeated mutation. The two kinds of locus are told apart by what else
the data show. ``benches/spectrum_choice.py`` measures how often the verdict is right.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from coalescent import _core
from coalescent.alignments.alignment import BINARY
from coalescent.engines.spectrum.linkage import MAX_LOCI, SEED, Markers, freedom, neighbours, spread_over
from coalescent.errors import ConflictError
from coalescent.models.inheritance import UNIPARENTAL
from coalescent.samples.data import Data, sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

NUCLEAR = ("autosomal", "x")
# In each pair, the first law is for mitochondria and RNA viruses, and the second for nuclear loci.
# The shares of transitions and of sites with three alleles have beta laws of this mean and concentration.
TRANSITIONS = ((0.875, 25), (0.62, 40))
THIRD_ALLELES = ((0.06, 12), (0.02, 50))
# Repeats make conflicts in proportion to the share of sites that vary. The ratio's median and log sd:
CONFLICTS_PER_CROWDING = ((2.8, 1.0), (8.0, 1.0))
MAX_CROWDING_EVIDENCE = 2.5
# The p-value of the PHI test is uniform, or else has this beta shape: by a fluke, or where the test has
# power, which it gains over so many informative sites.
PHI_SHAPE, PHI_FLUKES, PHI_MISSES, PHI_SITES = 0.15, 0.01, 0.15, 25
PHI_SHUFFLES, PHI_LOCI, PHI_MISSING = 1999, 20, 0.1
# Sequences with dates are nearly always of a pathogen.
DATED_LOG_ODDS = 3.0
DECISIVE_LOG_ODDS = 2.0
# With less freedom than this between sites, the two readings give θ within about 5% of each other.
MATERIAL_FREEDOM = 0.07

_DECLARE_CLONAL = "--non-recombining (in Python, recombining=False)"


@dataclass(frozen=True)
class Verdict:
    """``reason`` completes "because …". It is empty where nothing had to be weighed."""

    recombining: bool
    reason: str = ""
    is_inferred: bool = False
    is_overruled: bool = False

    @property
    def notes(self) -> tuple[str, ...]:
        if self.recombining:
            cure = f" If they cannot recombine, say so with {_DECLARE_CLONAL}." if self.is_inferred else ""
            return (f"The data were analysed by their frequency spectrum, because {self.reason}.{cure}",)
        if self.is_overruled:
            return (
                f"One genealogy was assumed, as --conflicts asks, although {self.reason}. Expect too high a "
                "θ, and false growth.",
            )
        if self.is_inferred:
            return (
                f"Conflicts between sites were put down to repeated mutation, because {self.reason}. "
                "If the data are nuclear, say so with --inheritance autosomal (in Python, inheritance=).",
            )
        return ()


def weigh_recombination(data: Data | Loci) -> Verdict:
    """Whether the default answer must hold under recombination. Asks if one locus leaves it open.

    One verdict serves all loci: those of a recombining set that happen to show no conflict are the ones with
    short genealogies, and they recombine like the rest.
    """
    samples = sequences_of(data)
    if not all(sample.phased for sample in samples):
        return Verdict(True, "the phase is unknown")
    if any(sample.conflicts == "auto" for sample in samples):
        return _weigh(samples)
    # To name a treatment of conflicts is to ask for one genealogy.
    with suppress(ConflictError):
        if (verdict := _weigh(samples)).recombining:
            return Verdict(False, verdict.reason, is_overruled=True)
    return Verdict(False)


def _weigh(samples: Sequence[Sample]) -> Verdict:
    inheritance = next((sample.inheritance for sample in samples if sample.inheritance), None)
    undeclared = [sample for sample in samples if sample.recombining]
    if inheritance in UNIPARENTAL:
        return Verdict(False)
    if len(undeclared) > 1 and len(neighbours(undeclared)) < len(undeclared):
        return Verdict(True, "some intervals lie too close together to be independent loci")
    if not any(map(has_conflicts, undeclared)):
        return Verdict(False)
    if inheritance in NUCLEAR:
        return Verdict(True, f"sites conflict, and {inheritance} loci recombine")
    if any(sample.alphabet == BINARY for sample in undeclared):
        return Verdict(True, "sites conflict, and nothing in 0/1 data points to repeated mutation", True)
    evidence = Evidence.of(undeclared)
    log_odds, is_slight = evidence.log_odds, evidence.freedom < MATERIAL_FREEDOM
    if log_odds >= DECISIVE_LOG_ODDS:
        return Verdict(False, f"the sites show its signs ({evidence})", True)
    if log_odds <= -DECISIVE_LOG_ODDS:
        return Verdict(True, f"the conflicts between sites look like recombination ({evidence})", True)
    if len(samples) > 1 and log_odds > 0:
        return Verdict(False, f"that is the likelier cause ({evidence})", True)
    if len(samples) > 1 or (log_odds < 0 if is_slight else inheritance):
        return Verdict(True, f"the conflicts between sites may come from recombination ({evidence})", True)
    if is_slight:
        return Verdict(False, "they are too few for their cause to matter", True)
    raise ConflictError(
        f"sites conflict, by recombination or by repeated mutation, and the data leave open which "
        f"({evidence}). The answer depends on it, so say how the locus is inherited: --inheritance "
        "autosomal, x, mitochondrial or y (in Python, inheritance=), or for any other locus that cannot "
        f"recombine, {_DECLARE_CLONAL}"
    )


def is_clonal(samples: Sequence[Sample]) -> bool:
    """Whether the user's word or plain signs rule recombination out."""
    if not any(sample.recombining for sample in samples):
        return True
    has_haplotypes = all(sample.phased and sample.alphabet != BINARY for sample in samples)
    is_nuclear = any(sample.inheritance in NUCLEAR for sample in samples)
    return has_haplotypes and not is_nuclear and Evidence.of(samples).log_odds >= DECISIVE_LOG_ODDS


def require_one_genealogy(data: Data | Loci, wanted: str) -> Verdict:
    """Refuses a recombining locus for an analysis of its genealogy, whose result is called ``wanted``."""
    for sample in sequences_of(data):
        sample.check_phased()
    verdict = weigh_recombination(data)
    if verdict.recombining:
        cure = (
            f". If the locus cannot recombine, say so with {_DECLARE_CLONAL}" if verdict.is_inferred else ""
        )
        raise ConflictError(
            f"{verdict.reason}. A locus that recombines has no single genealogy, and so no {wanted}; "
            f"mle and skyline estimate θ and the population's history without one{cure}"
        )
    return verdict


def has_conflicts(sample: Sample) -> bool:
    """Whether two sites show all four gametes.

    A third allele is no sign of recombination. Nor is a conflict with an outgroup, which mutates too.
    """
    if sample.has_complete_columns and not sample.loses_variable_columns:
        if sample.fits_infinite_sites():
            return False
        if sample.alphabet == BINARY:
            return True
    return bool(Markers.of(sample).rarest().any())


@dataclass(frozen=True)
class Evidence:
    """What the loci show together. ``crowding`` is the share of sites that vary, if that is known."""

    loci: int
    transitions: int
    transversions: int
    multiallelic_sites: int
    freedom: float
    crowding: float | None
    phi_tests: tuple[tuple[float, int], ...]
    is_dated: bool

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Evidence":
        tallies = [sample.tally for sample in samples]
        kinds = np.sum(
            [(each.transitions, each.transversions, each.multiallelic_sites) for each in tallies], axis=0
        )
        lengths = [each.length or 0 for each in tallies]
        crowding = float(kinds.sum()) / sum(lengths) if all(lengths) else 1.0
        tests = map(_phi_test, spread_over(samples, PHI_LOCI))
        return cls(
            loci=len(samples),
            transitions=int(kinds[0]),
            transversions=int(kinds[1]),
            multiallelic_sites=int(kinds[2]),
            freedom=freedom(map(Markers.of, spread_over(samples, MAX_LOCI))),
            # Where nearly every column varies, the others were cut out, and the length says nothing.
            crowding=crowding if crowding < 0.9 else None,
            phi_tests=tuple(test for test in tests if test),
            is_dated=any(sample.dates for sample in samples),
        )

    @property
    def log_odds(self) -> float:
        """For repeated mutation on one genealogy, against recombination. Many loci are likelier nuclear."""
        biallelic = self.transitions + self.transversions
        return (
            _beta_binomial_log_ratio(self.transitions, self.transversions, TRANSITIONS)
            + _beta_binomial_log_ratio(self.multiallelic_sites, biallelic, THIRD_ALLELES)
            + self._crowding_log_ratio
            + self._phi_log_ratio
            + (DATED_LOG_ODDS if self.is_dated else 0.0)
            - math.log(self.loci) / 2
        )

    @property
    def _crowding_log_ratio(self) -> float:
        if not self.crowding or not self.freedom:
            return 0.0
        repeats, nuclear = (
            -((math.log(self.freedom / self.crowding / median) / sd) ** 2) / 2
            for median, sd in CONFLICTS_PER_CROWDING
        )
        return min(max(repeats - nuclear, -MAX_CROWDING_EVIDENCE), MAX_CROWDING_EVIDENCE)

    @property
    def _phi_log_ratio(self) -> float:
        ratios = []
        for p, sites in self.phi_tests:
            # The least p-value stands for all below it.
            density = p ** (PHI_SHAPE - 1) * (PHI_SHAPE if p > 1 / PHI_SHUFFLES else 1)
            power = (1 - PHI_MISSES) * -math.expm1(-sites / PHI_SITES)
            ratios.append(math.log((1 + PHI_FLUKES * (density - 1)) / (1 + power * (density - 1))))
        # Loci share one rate of recombination, so their misses are not independent.
        return min(sum(ratios), -math.log(PHI_MISSES))

    def __str__(self) -> str:
        sites = self.transitions + self.transversions
        parts = [f"transitions at {self.transitions:,} of {sites:,} sites with two alleles"]
        parts.append(f"{self.multiallelic_sites or 'none'} with more")
        if self.loci == 1 and self.phi_tests:
            parts.append(f"PHI test for recombination, p = {self.phi_tests[0][0]:.2g}")
        return "; ".join(parts)


def _beta_binomial_log_ratio(hits: int, misses: int, laws: tuple[tuple[float, int], ...]) -> float:
    def log_beta(a: float, b: float) -> float:
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)

    repeats, nuclear = (
        log_beta(mean * size + hits, (1 - mean) * size + misses) - log_beta(mean * size, (1 - mean) * size)
        for mean, size in laws
    )
    return repeats - nuclear


def _phi_test(sample: Sample) -> tuple[float, int] | None:
    """The p-value, and the sites behind it, if any conflict."""
    doses = Markers.of(sample).doses
    # A missing call takes the commoner allele. Neighbours lack the same calls, so many would mimic linkage.
    doses = doses[:, (doses < 0).mean(axis=0) <= PHI_MISSING]
    if doses.shape[1] < 2:
        return None
    alleles = np.ascontiguousarray(doses == 0, np.uint8)
    p = _core.phi_p_value(alleles, PHI_SHUFFLES, SEED, 1)
    return None if p is None else (p, doses.shape[1])
