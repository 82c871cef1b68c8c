"""The sections of a description: diversity, neutrality and structure."""

import math
from collections.abc import Mapping

from coalescent._util.digits import significant
from coalescent._util.wording import counted
from coalescent.descriptive.description import Description
from coalescent.descriptive.diversity import Diversity
from coalescent.descriptive.neutrality import TESTS
from coalescent.descriptive.pairs import MEASURES
from coalescent.descriptive.tables import with_p
from coalescent.output.reporting.section import (
    ABSENT,
    SIGNIFICANT,
    Section,
    Table,
    cell,
    illustrations,
    p_text,
    section_of,
    sections_of,
)
from coalescent.results.display import plain

DIVERSITY = "Diversity"
_COUNTS = {"n": "sequences", "haplotypes": "haplotypes", "segregating_sites": "variable sites"}
_MEASURES = {
    "haplotype_diversity": "haplotype diversity",
    "pi": "π per locus",
    "pi_per_site": "π per site",
    "theta_w": "Watterson's θ per locus",
}
_TEST_SOURCES = {
    "tajimas_d": "D (Tajima 1989)",
    "fus_fs": "Fs (Fu 1997)",
    "fu_li_d_star": "D* and F* (Fu and Li 1993)",
    "r2": "R2 (Ramos-Onsins and Rozas 2002)",
    "fay_wu_h": "H (Fay and Wu 2000)",
    "raggedness": "raggedness (Harpending 1994)",
}
Rows = list[tuple[str, Diversity]]


@sections_of.register
def _of_description(found: Description) -> list[Section]:
    sections = [_diversity(found)]
    if not math.isnan(found.all.tajimas_d):
        sections.append(_neutrality(found))
    if not math.isnan(found.phi_st):
        sections.append(_structure(found))
    return sections


def _rows(found: Description) -> Rows:
    return [("all", found.all), *(found.populations.items() if len(found.populations) > 1 else ())]


def _known(rows: Rows, fields: Mapping[str, str]) -> dict[str, str]:
    return {
        name: title
        for name, title in fields.items()
        if any(cell(getattr(row, name)) != ABSENT for _, row in rows)
    }


def _diversity_table(name: str, caption: str, kind: str, rows: Rows) -> Table:
    def count(value: float | None) -> str:
        """A whole number, unless it is a mean over loci."""
        return ABSENT if value is None else f"{value:,.1f}".removesuffix(".0")

    def with_sd(value: float, sd: float) -> str:
        return cell(value) if math.isnan(sd) else f"{significant(value)} ± {significant(sd, 2)}"

    counts, measures = _known(rows, _COUNTS), _known(rows, _MEASURES)
    lines = [
        [
            label,
            *(count(getattr(row, field)) for field in counts),
            *(with_sd(getattr(row, field), getattr(row, f"{field}_sd")) for field in measures),
        ]
        for label, row in rows
    ]
    records = [{kind: label} | plain(row) for label, row in rows]
    return Table(name, caption, [kind, *counts.values(), *measures.values()], lines, records)


def _diversity(found: Description) -> Section:
    whole = found.all
    finding = f"Two sequences differ at {significant(whole.pi)} sites on average"
    finding += " at a locus" if found.loci else ""
    if not math.isnan(whole.pi_per_site):
        finding += f" (π = {significant(whole.pi_per_site)} per site)"
    if not math.isnan(whole.haplotype_diversity):
        finding += f", and the haplotype diversity is {whole.haplotype_diversity:.2f}"
    caption = f"Diversity ± its standard deviation{', as means over the loci' if found.loci else ''}."
    tables = [_diversity_table("diversity", caption, "population", _rows(found))]
    if found.loci:
        each = [(name, locus.all) for name, locus in found.loci.items()]
        tables.append(_diversity_table("loci", "The diversity of each locus.", "locus", each))
    method = (
        "Diversity was measured by the mean number of differences between sequences (π) and by the "
        "estimator θ of Watterson (1975)."
    )
    figures = illustrations(found, ["diversity", "loci"])
    return section_of(
        found, "diversity", DIVERSITY, f"{finding}.", tables=tables, figures=figures, methods=[method]
    )


def _neutrality(found: Description) -> Section:
    whole, rows = found.all, _rows(found)
    finding = f"Tajima's D is {whole.tajimas_d:.2f}"
    if math.isnan(whole.tajimas_d_p):
        finding += "."
    elif whole.tajimas_d_p > SIGNIFICANT:
        finding += f" ({p_text(whole.tajimas_d_p)}), which fits one neutral population of constant size."
    else:
        cause = "an excess of rare variants, as after growth or selection"
        if whole.tajimas_d > 0:
            cause = "a lack of rare variants, as with subdivision, a decline or balancing selection"
        finding += f" ({p_text(whole.tajimas_d_p)}), which shows {cause}."
    # Fu (1997) found that the 5% level of Fs is at its second percentile.
    if whole.fus_fs_p <= 0.02:
        finding += (
            f" Fu's Fs is {whole.fus_fs:.2f} ({p_text(whole.fus_fs_p)}), which shows an excess of haplotypes."
        )
    if found.phi_st_p <= SIGNIFICANT:
        finding += " The populations differ, so their own rows say more than that of all together."
    tests = _known(rows, {name: test.title for name, test in TESTS.items()})
    lines = [
        [label, *(with_p(getattr(row, name), getattr(row, f"{name}_p"), ".3g") for name in tests)]
        for label, row in rows
    ]
    records = [
        {"population": label} | {key: getattr(row, key) for name in tests for key in (name, f"{name}_p")}
        for label, row in rows
    ]
    caption = (
        "Tests of one neutral population of constant size, with p-values in brackets. Those of D, D* and "
        "F* are two-sided, and the others are of the lower tail."
    )
    table = Table("tests", caption, ["population", *tests.values()], lines, records)
    used = [source for name, source in _TEST_SOURCES.items() if name in tests]
    method = f"Neutrality was tested by {', '.join(used)}"
    if found.simulations:
        method += f", against {found.simulations:,} coalescent simulations with as many variable sites"
    figures = illustrations(found, ["mismatch"])
    return section_of(
        found,
        "neutrality",
        "Neutrality tests",
        finding,
        tables=[table],
        figures=figures,
        methods=[f"{method}."],
    )


def _structure(found: Description) -> Section:
    figures = f"Φ_ST = {found.phi_st:.3f}"
    if math.isnan(found.phi_st_p):
        finding = f"Between the populations, {figures}."
    elif found.phi_st_p > SIGNIFICANT:
        finding = f"The populations do not clearly differ ({figures}, {p_text(found.phi_st_p)})."
    else:
        differing = sum(pair.phi_st_p_adjusted <= SIGNIFICANT for pair in found.pairs)
        finding = f"The populations differ: {found.phi_st:.0%} of the variation lies between them"
        finding += f" ({figures}, {p_text(found.phi_st_p)})."
        if len(found.pairs) > 1:
            finding += (
                f" The difference is significant in {differing:,} of the {counted(len(found.pairs), 'pair')}."
            )
    headings = {"source": "source", "df": "df", "sum_of_squares": "sum of squares", "variance": "variance"}
    headings |= {"percent": "percent", "statistic": "index", "phi": "value", "p": "p"}
    designs = {
        "amova": ("population", found.amova),
        "amova_groups": ("group and population", found.amova_groups),
    }
    tables = [
        Table.of(name, f"Analysis of molecular variance (AMOVA), by {design}.", plain(levels), headings)
        for name, (design, levels) in designs.items()
        if levels
    ]
    lines = [
        [
            pair.first,
            pair.second,
            *(with_p(getattr(pair, name), getattr(pair, f"{name}_p_adjusted")) for name in MEASURES),
        ]
        for pair in found.pairs
    ]
    caption = "Each two populations, with p-values in brackets that are adjusted for the number of pairs."
    tables.append(
        Table("pairs", caption, ["population", "and", *MEASURES.values()], lines, plain(found.pairs), 2)
    )
    method = "Populations were compared by analysis of molecular variance (Excoffier et al. 1992)"
    if found.permutations:
        method += f", with {found.permutations:,} permutations and adjusted p-values for pairs (Holm 1979)"
    return section_of(
        found,
        "structure",
        "Differences between populations",
        finding,
        tables=tables,
        figures=illustrations(found, ["phi_st"]) if len(found.pairs) > 1 else [],
        methods=[f"{method}."],
    )
