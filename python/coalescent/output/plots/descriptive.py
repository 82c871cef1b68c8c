"""The pictures of a description: mismatches, diversity, and Φ_ST between populations."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from coalescent._util.wording import listed
from coalescent.descriptive.description import Description
from coalescent.descriptive.diversity import Diversity
from coalescent.errors import InputError
from coalescent.output.plots.names import short_names
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLACK, BLUE, ORANGE, RED, finish

# Past these, rows go without their labels and cells without their values.
MAX_LABELLED, MAX_NUMBERED = 60, 10
# The darkest colour stands for no smaller Φ_ST, so that slight differences look slight.
LEAST_DARKEST = 0.1


def mismatch(result: Description, ax: Axes, population: str | None = None) -> None:
    found = result.mismatch if population is None else result.population_mismatches.get(population)
    if found is None:
        raise InputError(f"the populations with mismatches are {listed([*result.population_mismatches])}")
    differences = np.arange(len(found.observed))
    ax.stairs(
        found.observed,
        np.append(differences, len(differences)) - 0.5,
        fill=True,
        color="#BBBBBB",
        label="observed",
    )
    ax.plot(differences, found.constant_size, "--", color=BLUE, label="constant size", zorder=3)
    origin = "fitted" if found.fitted else "given"
    ax.plot(
        differences, found.growing, color=RED, label=f"{origin} growth, {found.growth:.3g} per 4N generations"
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    finish(ax, xlabel="differences between two sequences", ylabel="share of the pairs")


def diversity(result: Description, ax: Axes) -> None:
    _diversities({"all": result.all} | {f"{label} ": row for label, row in result.populations.items()}, ax)


def loci(result: Description, ax: Axes) -> None:
    _diversities({name: locus.all for name, locus in result.loci.items()}, ax)


def _diversities(rows: Mapping[str, Diversity], ax: Axes) -> None:
    per_site = all(row.sites is not None or row.n < 2 for row in rows.values())
    places = np.arange(len(rows))
    for name, label, colour, marker, shift in (
        ("pi", "π", BLUE, "o", -0.13),
        ("theta_w", "Watterson's θ", ORANGE, "s", 0.13),
    ):
        field = f"{name}_per_site" if per_site else name
        values, deviations = ([getattr(row, key) for row in rows.values()] for key in (field, f"{field}_sd"))
        ax.errorbar(
            values, places + shift, xerr=deviations, fmt=marker, color=colour, ms=4, lw=1, label=label
        )
    labels = short_names([*rows], 24) if len(rows) <= MAX_LABELLED else []
    ax.set_yticks(places[: len(labels)], labels)
    unit = "site" if per_site else "locus"
    finish(
        ax, xlabel=f"diversity per {unit} ± standard deviation", xlim=(0, None), ylim=(len(rows) - 0.5, -0.5)
    )


def phi_st(result: Description, ax: Axes) -> None:
    index = {label: number for number, label in enumerate(result.populations)}
    size, numbered = len(index) - 1, len(index) <= MAX_NUMBERED
    values = np.full((size, size), np.nan)
    greatest = max([LEAST_DARKEST, *(pair.phi_st for pair in result.pairs if pair.phi_st > 0)])
    for pair in result.pairs:
        column, row = sorted([index[pair.first], index[pair.second]])
        values[row - 1, column] = pair.phi_st
        text = f"{pair.phi_st:.2f}" if numbered and not math.isnan(pair.phi_st) else ""
        text += "*" if pair.phi_st_p_adjusted <= 0.05 else ""
        if text and len(index) <= MAX_LABELLED:
            ink = "white" if pair.phi_st > 0.6 * greatest else BLACK
            ax.text(column, row - 1, text, ha="center", va="center", color=ink, fontsize=8)
    image = ax.imshow(values, cmap="YlGnBu", vmin=0, vmax=greatest)
    ax.figure.colorbar(image, ax=ax, shrink=0.7, label=r"$\Phi_{ST}$ (* adjusted p ≤ 0.05)")
    labels = short_names([*index], 20) if len(index) <= MAX_LABELLED else []
    ticks, letters = range(len(labels[1:])), min(9, 260 / len(index))
    ax.set_xticks(ticks, labels[:-1], rotation=45, ha="right", rotation_mode="anchor", fontsize=letters)
    ax.set_yticks(ticks, labels[1:], fontsize=letters)
    ax.spines[:].set_visible(False)


def _height(rows: int) -> float:
    return max(1.9, 1.1 + 0.22 * min(rows, MAX_LABELLED))


@pictures.register
def _of_description(result: Description) -> Pictures:
    found, rows = {}, len(result.populations) + 1
    if result.mismatch:
        caption = (
            "The mismatch distribution: the number of differences between each two sequences, beside what "
            "constant size and growth would give on average. One smooth peak is typical of growth."
        )
        found["mismatch"] = Picture(mismatch, caption=caption)
    caption = "Two measures of diversity, which have the same mean in a neutral population of constant size."
    found["diversity"] = Picture(diversity, _height(rows), caption=caption)
    if result.pairs:
        caption = "Φ_ST between each two populations. The darker a cell, the more they differ."
        side = min(max(2.4 + 0.35 * rows, 3.2), 5.5)
        found["phi_st"] = Picture(phi_st, side, side + 1, caption)
    if result.loci:
        found["loci"] = Picture(loci, _height(len(result.loci)), caption="The diversity of each locus.")
    return found
