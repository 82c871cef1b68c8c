"""The TMRCA, the ages of mutations, and lineages through time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from coalescent._util.arrays import Floats
from coalescent._util.digits import significant
from coalescent.inference.ages.result import Age, Ancestry
from coalescent.output.plots import trees
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLUE, ORANGE, finish, focus
from coalescent.output.tree_diagram import TreeDiagram

LABELLED = 40


def _summaries(ages: Sequence[Age]) -> Floats:
    shown = (age.years or age.generations for age in ages)
    return np.array([(each.mean, *each.interval) for each in shown]).reshape(-1, 3).T


def tmrca(past: Ancestry, ax: Axes) -> None:
    age = past.tmrca_years or past.tmrca
    values, density = age.density()
    # Neighbouring bins differ by Monte Carlo noise alone.
    window = np.hanning(2 * round(0.7 * age.sd / age.mean / np.log(values[1] / values[0])) + 3)
    ax.plot(
        values, np.convolve(density, window / window.sum())[window.size // 2 :][: values.size], color=BLUE
    )
    ax.axvline(age.mean, color=ORANGE, label=f"mean {significant(age.mean)}")
    focus(ax, age.interval, past.level)
    finish(ax, xlabel=f"TMRCA, {past.unit}", ylabel="density", ylim=(0, None))


def mutations(past: Ancestry, ax: Axes) -> None:
    ages = sorted(past.mutation_ages, key=lambda age: -age.mean)
    (mean, low, high), places, few = _summaries(ages), np.arange(1, len(ages) + 1), len(ages) <= LABELLED
    ax.vlines(
        places,
        low,
        high,
        color=BLUE,
        alpha=0.4,
        linewidth=1.5 if few else 0.5,
        label=f"{100 * past.level:g}% interval",
    )
    ax.plot(places, mean, "o", color=BLUE, markersize=4 if few else 1.5, label="mean")
    if few:
        ax.set_xticks(places, [f"{age.position:.12g}" for age in ages], rotation=90, fontsize="small")
    finish(
        ax,
        xlabel=f"mutation{', by its position' if few else 's, oldest first'}",
        ylabel=f"age, {past.unit}",
        ylim=(0, None),
    )


def lineages(past: Ancestry, ax: Axes) -> None:
    mean, low, high = _summaries(past.lineages_through_time)
    counts = [age.lineages for age in past.lineages_through_time]
    ax.plot(mean, counts, ".-", color=BLUE, label="mean")
    ax.fill_betweenx(
        counts, low, high, color=BLUE, alpha=0.2, linewidth=0, label=f"{100 * past.level:g}% interval"
    )
    finish(ax, xlabel=f"time ago, {past.unit}", ylabel="ancestral lineages", yscale="log", xlim=(0, None))


def tree(past: Ancestry, ax: Axes) -> None:
    trees.tree(TreeDiagram(past._sample, past), ax)


@pictures.register
def _of_ancestry(result: Ancestry) -> Pictures:
    return {
        "tmrca": Picture(tmrca),
        "mutations": Picture(mutations),
        "lineages": Picture(lineages),
        "tree": Picture(tree, trees.height_inches(result._sample)),
    }
