"""What was read from a file, and which sites conflict. It never refuses for a conflict."""

from typing import Any

from coalescent._util.wording import listed
from coalescent.descriptive.structure import measure_structure
from coalescent.results.display import Displayed, plain
from coalescent.samples.sample import Sample
from coalescent.simulation.statistics import summarise

_PLANS = {
    "auto": "An analysis will weigh whether the cause is repeated mutation or recombination.",
    "split": "An analysis will split them into single mutations.",
    "drop": "An analysis will drop sites until none conflicts.",
    "error": "An analysis will refuse them.",
}


class Overview(Displayed):
    def __init__(self, sample: Sample) -> None:
        self.sample, self.notes = sample, sample.notes
        self._fits = sample.fits_infinite_sites() if sample.phased else None
        names = ["thetaW", "D", "haplotype_diversity"] if sample.phased else ["thetaW", "D"]
        self._statistics = summarise(sample.with_any_phase(), names, split=False)
        self.structure = measure_structure(sample)

    def to_dict(self) -> dict[str, Any]:
        sample = self.sample
        return sample.summary.to_dict() | {
            "length": sample.length,
            "root": sample.root,
            "fits_infinite_sites": self._fits,
            "phased": sample.phased,
            "haplotype_diversity": None,
            **self._statistics,
            "dates": plain(sample.dates),
            "populations": sample.population_sizes,
            "structure": plain(self.structure),
            "saving": plain(sample.saving),
            "notes": sample.notes,
        }

    def summary(self) -> str:
        sample, summary, statistics = self.sample, self.sample.summary, self._statistics

        def with_sites(number: int | None, positions: tuple[int, ...]) -> str:
            return f"{number} (at {listed(positions)})" if positions else "0"

        per_site = "" if sample.length is None else f", {summary.pi / sample.length:.6g} per kept column"
        rows = {
            "sequences": summary.n,
            "haplotypes": summary.haplotypes,
            "columns": f"{summary.columns} ({summary.dropped_columns} dropped, {summary.masked_columns} "
            "masked)",
            "variable columns": summary.variable_columns,
            "with 3 or 4 alleles": with_sites(summary.multiallelic_columns, summary.multiallelic_sites),
            "conflicting pairs": with_sites(summary.conflicting_pairs, summary.conflicting_sites),
            "π": f"{summary.pi:.6g} per locus{per_site}",
            "Watterson's θ": f"{statistics['thetaW']:.4g} per locus",
            "Tajima's D": f"{statistics['D']:.2f}",
        }
        if sample.phased:
            rows["haplotype diversity"] = f"{statistics['haplotype_diversity']:.3f}"
        else:
            rows["haplotypes"] = rows["conflicting pairs"] = "unknown (unphased)"
        rows["root"] = sample.root
        if sample.dates:
            rows["sampled"] = sample.dates.span
        if sizes := sample.population_sizes:
            rows["populations"] = listed([f"{label} ({n})" for label, n in sizes.items()])
        if self.structure:
            rows["Φ_ST"] = f"{self.structure.phi_st:.3f} (p = {self.structure.p:.2g})"
        plan = _PLANS[sample.conflicts]
        if not sample.phased:
            verdict = "The genotypes are unphased, so only analyses of allele counts can use them."
        elif self._fits:
            verdict = "The data fit the infinite-sites model."
        elif summary.conflicting_pairs or summary.multiallelic_columns:
            verdict = f"Some sites break the infinite-sites model. {plan}"
        else:
            verdict = f"Some sites conflict with this root; with --root unknown none would. {plan}"
        if saving := sample.saving:
            verdict += (
                f"\nGappy sequences cost many columns: --max-missing {saving.max_missing:g} would keep "
                f"{saving.n:,} of "
                f"{sample.n:,} sequences, and {saving.columns:,} columns rather than "
                f"{summary.columns - summary.dropped_columns:,}."
            )
        return "\n".join([*(f"{label:<21}{value}" for label, value in rows.items()), "", verdict])
