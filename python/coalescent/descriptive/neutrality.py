"""Tests of neutrality and constant size, against simulations with the sample's own n and S."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Floats
from coalescent.descriptive.randomness import Randomness
from coalescent.descriptive.variation import UNKNOWN, Variation
from coalescent.samples.sample import Sample
from coalescent.simulation.replicates import simulate

# Values that differ by less are the same value, summed in another order.
TIE = 1e-9
# The test for recombination takes an even selection of the haplotypes and of the sites.
RECOMBINATION_P, SHUFFLES, MAX_SHUFFLED = 0.01, 999, 500


class Definition(NamedTuple):
    kind: str
    title: str
    tail: str
    needs_phase: bool
    # Recombination makes this test reject too often. It makes the others reject less often.
    needs_one_tree: bool = False


TESTS = {
    "tajimas_d": Definition("D", "Tajima's D", "both", False),
    "fus_fs": Definition("Fs", "Fu's Fs", "lower", True, needs_one_tree=True),
    "fu_li_d_star": Definition("Dstar", "D*", "both", False),
    "fu_li_f_star": Definition("Fstar", "F*", "both", False),
    "r2": Definition("R2", "R2", "lower", True),
    "fay_wu_h": Definition("H", "H", "lower", False),
    "raggedness": Definition("raggedness", "raggedness", "lower", True, needs_one_tree=True),
}


@dataclass(frozen=True)
class Outcome:
    """A statistic's observed value, and its values in simulations."""

    value: float
    simulated: Floats

    def p(self, tail: str) -> float:
        """Ties count half, since counts of sites and haplotypes tie often. The data are one of the ties."""
        if not self.simulated.size:
            return math.nan
        lower = (self.simulated < self.value - TIE).sum()
        ties = (np.abs(self.simulated - self.value) <= TIE).sum() + 1
        below = float(lower + ties / 2) / (self.simulated.size + 1)
        return below if tail == "lower" else 2 * min(below, 1 - below)


def shows_recombination(sample: Sample, threads: int) -> bool:
    """Whether sites conflict in a locus that is known to be nuclear, or in a way that the PHI test marks."""
    if not (sample.recombining and sample.phased and sample.has_complete_columns):
        return False
    informative = sample.haplotypes[:, (sample.allele_counts > 1).sum(axis=0) > 1]
    rows, columns = (max(math.ceil(size / MAX_SHUFFLED), 1) for size in informative.shape)
    p = _core.phi_p_value(np.ascontiguousarray(informative[::rows, ::columns]), SHUFFLES, 1, threads)
    is_nuclear = sample.ploidy == 2 or sample.inheritance in ("autosomal", "x")
    return p is not None and (is_nuclear or p <= RECOMBINATION_P)


def run_tests(
    variation: Variation, phased: bool, recombines: bool, randomness: Randomness
) -> dict[str, Outcome]:
    """Those of ``TESTS`` that are defined, at the columns in which all of these sequences have a value."""
    if variation.n < 4:
        return {}
    complete = variation.only(variation.complete)
    present = complete.allele_counts > 0
    alleles = present.sum(axis=0)
    sites, mutations = int((alleles > 1).sum()), int((alleles - 1).sum())
    if not sites:
        return {}
    names = [name for name, test in TESTS.items() if test.kind != "H" and (phased or not test.needs_phase)]
    observed = replace(complete, ancestor=None).statistics(*(TESTS[name].kind for name in names))
    # Fu and Li count a site with three alleles as two mutations, and so their null must have as many.
    counts = {name: mutations if name.startswith("fu_li") else sites for name in names}
    if complete.ancestor is not None:
        # An outgroup roots a site only if it has one of the sample's two alleles there.
        rooted = (present & (np.arange(UNKNOWN)[:, None] == complete.ancestor)).any(axis=0) & (alleles == 2)
        if rooted.any():
            observed |= complete.only(rooted).statistics("H")
            counts["fay_wu_h"] = int(rooted.sum())
    simulated = dict.fromkeys(observed, np.zeros(0))
    tested = [name for name in counts if not (recombines and TESTS[name].needs_one_tree)]
    for count in dict.fromkeys(counts.values()):
        kinds = [TESTS[name].kind for name in tested if counts[name] == count]
        simulated |= simulate(
            f"{variation.n} -s {count}",
            randomness.simulations,
            random_seed=randomness.next_seed(),
            num_threads=randomness.threads,
        ).statistics(kinds)
    return {name: Outcome(observed[TESTS[name].kind], simulated[TESTS[name].kind]) for name in counts}


class MeanOverLoci:
    """Gathers the tests of unlinked loci. The mean of a statistic is compared with its simulated means."""

    def __init__(self) -> None:
        self._sums: dict[str, tuple[int, float, Floats]] = {}

    def add(self, outcomes: dict[str, Outcome]) -> None:
        for name, outcome in outcomes.items():
            loci, value, simulated = self._sums.get(name, (0, 0.0, np.zeros_like(outcome.simulated)))
            # A locus without a null leaves the mean without one.
            shared = min(len(simulated), len(outcome.simulated))
            self._sums[name] = (
                loci + 1,
                value + outcome.value,
                simulated[:shared] + outcome.simulated[:shared],
            )

    def outcomes(self) -> dict[str, Outcome]:
        sums = self._sums.items()
        return {name: Outcome(value / loci, simulated / loci) for name, (loci, value, simulated) in sums}


def as_fields(outcomes: dict[str, Outcome]) -> dict[str, float]:
    """Each statistic by its name, and its p-value by its name and ``_p``."""
    fields: dict[str, float] = {}
    for name, outcome in outcomes.items():
        fields |= {name: outcome.value, f"{name}_p": outcome.p(TESTS[name].tail)}
    return fields
