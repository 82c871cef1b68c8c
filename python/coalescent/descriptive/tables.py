"""A description's tables, as text and as records."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coalescent.descriptive.amova import Level
from coalescent.descriptive.diversity import Diversity
from coalescent.descriptive.mismatch import Mismatch
from coalescent.descriptive.neutrality import TESTS
from coalescent.descriptive.pairs import MEASURES, Pair
from coalescent.results.display import Displayed, by_row, plain

ABSENT = "–"
# Past this many, the text leaves the pairs to the files.
MAX_PRINTED_PAIRS = 435


@dataclass(frozen=True)
class Table(Displayed):
    """One table. ``pandas.DataFrame(table.records())`` makes a data frame of it."""

    text: str
    rows: tuple[dict[str, Any], ...]

    def summary(self) -> str:
        return self.text

    def records(self) -> list[dict[str, Any]]:
        return [dict(row) for row in self.rows]


def _number(value: float | None, layout: str = ".4g") -> str:
    return ABSENT if value is None or math.isnan(value) else format(value, layout)


def _count(value: float | None) -> str:
    """A whole number, unless it is a mean over loci."""
    return ABSENT if value is None else f"{value:.1f}".removesuffix(".0")


def _with_sd(value: float, sd: float, layout: str = ".3f") -> str:
    return ABSENT if math.isnan(value) else f"{value:{layout}} ± {sd:{layout}}"


def _p(p: float) -> str:
    return _number(p, ".3f" if p >= 0.001 else ".1g")


def with_p(value: float, p: float, layout: str = ".3f") -> str:
    return _number(value, layout) if math.isnan(p) else f"{value:{layout}} ({_p(p)})"


def _aligned(title: str, lines: Iterable[Sequence[str]], labels: int = 1) -> str:
    """A heading and its lines in columns. The first are ``labels``; an empty one is left out."""
    columns = [column for column in zip(*lines, strict=True) if set(column[1:]) != {ABSENT}]
    widths = [max(map(len, column)) for column in columns]
    padded = [
        [cell.ljust(width) if place < labels else cell.rjust(width) for cell in column]
        for place, (column, width) in enumerate(zip(columns, widths, strict=True))
    ]
    return "\n".join([title, *("  ".join(line).rstrip() for line in zip(*padded, strict=True))])


def diversity_table(rows: Sequence[tuple[str, Diversity]], simulations: int) -> Table:
    heading = [
        "",
        "n",
        "haplotypes",
        "private",
        "haplotype diversity",
        "S",
        "π",
        "π per site",
        "Watterson's θ",
    ]
    lines = [
        [
            label,
            *map(_count, (row.n, row.haplotypes, row.private_haplotypes)),
            _with_sd(row.haplotype_diversity, row.haplotype_diversity_sd),
            _count(row.segregating_sites),
            _with_sd(row.pi, row.pi_sd),
            _with_sd(row.pi_per_site, row.pi_per_site_sd, ".5f" if rows[0][1].pi_per_site > 5e-4 else ".2e"),
            _with_sd(row.theta_w, row.theta_w_sd),
        ]
        for label, row in rows
    ]
    text = _aligned("Diversity ± standard deviation, per locus", [heading, *lines])
    return Table(
        f"{text}\n\n{_tests(rows, simulations)}",
        tuple({"population": label} | plain(row) for label, row in rows),
    )


def _tests(rows: Sequence[tuple[str, Diversity]], simulations: int) -> str:
    defined = {
        name: test
        for name, test in TESTS.items()
        if not all(math.isnan(getattr(row, name)) for _, row in rows)
    }
    if not defined:
        return "Neutrality tests need 4 sequences, and a variable site at which none is missing."
    heading = ["", *(test.title for test in defined.values())]
    lines = [
        [label, *(with_p(getattr(row, name), getattr(row, f"{name}_p")) for name in defined)]
        for label, row in rows
    ]
    if not simulations:
        return _aligned("Neutrality tests", [heading, *lines])
    tails = ["tail", *(test.tail for test in defined.values())]
    return (
        _aligned("Neutrality tests (p-value)", [heading, tails, *lines])
        + f"\nThe null is {simulations:,} simulations with each row's n and S: one neutral population"
        "\nof constant size, without recombination or repeated mutation."
    )


def amova_table(designs: Mapping[str, Sequence[Level]], permutations: int) -> Table:
    heading = ["", "df", "sum of squares", "variance", "percent", "index", "p-value"]
    texts = []
    for design, levels in designs.items():
        lines = [
            [
                level.source,
                str(level.df),
                _number(level.sum_of_squares, ".3f"),
                _number(level.variance, ".4f"),
                _number(level.percent, ".2f"),
                f"{level.statistic} = {_number(level.phi, '.4f')}" if level.statistic else ABSENT,
                _p(level.p),
            ]
            for level in levels
        ]
        title = f"AMOVA of pairwise differences, by {design} ({permutations:,} permutations)"
        texts.append(_aligned(title, [heading, *lines]))
    rows = tuple({"design": design} | plain(level) for design, levels in designs.items() for level in levels)
    return Table("\n\n".join(texts), rows)


def pairs_table(pairs: Sequence[Pair], permutations: int) -> Table:
    rows = tuple(map(plain, pairs))
    if len(pairs) > MAX_PRINTED_PAIRS:
        return Table(f"For the {len(pairs):,} pairs of populations, see --tables (in Python, .pairs).", rows)
    lines = [
        [
            pair.first,
            pair.second,
            *(with_p(getattr(pair, name), getattr(pair, f"{name}_p_adjusted")) for name in MEASURES),
        ]
        for pair in pairs
    ]
    title = "Pairs of populations"
    if permutations:
        title += (
            f" (upper-tail p-value from {permutations:,} permutations, Holm-adjusted for the number of pairs)"
        )
    return Table(_aligned(title, [["", "", *MEASURES.values()], *lines], labels=2), rows)


def mismatch_table(distributions: Sequence[tuple[str, Mismatch]]) -> Table:
    rows = tuple(
        {"population": label} | row | {"growth": each.growth, "theta": each.theta}
        for label, each in distributions
        for row in by_row(
            differences=np.arange(len(each.observed)),
            observed=each.observed,
            constant_size=each.constant_size,
            growing=each.growing,
        )
    )
    whole = distributions[0][1]
    shares = np.array([whole.observed, whole.constant_size, whole.growing])
    # Classes are joined until the table fits a screen.
    width = math.ceil(shares.shape[1] / 25)
    starts = range(0, shares.shape[1], width)
    ends = [min(start + width, shares.shape[1]) - 1 for start in starts]
    lines = [
        [str(start) if start == end else f"{start}–{end}", *(f"{share:.3f}" for share in joined)]
        for start, end, joined in zip(starts, ends, np.add.reduceat(shares, starts, axis=1).T, strict=True)
    ]
    heading = ["differences", "observed", "constant size", "growing"]
    origin = "was fitted to this distribution alone, so it is rough" if whole.fitted else "was given"
    return Table(
        _aligned(
            "Mismatch distribution of all sequences, as shares of the pairs", [heading, *lines], labels=0
        )
        + f"\nThe exponential growth, {whole.growth:.3g} per 4N generations with θ = {whole.theta:.3g},"
        f"\n{origin}.",
        rows,
    )
