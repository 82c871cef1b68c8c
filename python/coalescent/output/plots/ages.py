"""The TMRCA, the ages of mutations, and lineages through time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from coalescent._util.arrays import Floats
from coalescent._util.digits import significant
from coalescent.inference.ages.result import Age, Ancestry
from coalescent.output.plots import trees
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLACK, BLUE, ORANGE, finish, focus, literal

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
    """The summary tree, with an interval for the age of each clade that is more likely than not."""
    found = past.summary_tree()
    tips, order, stack = len(found.names), [], [len(found.times) - 1]
    while stack:
        node = stack.pop()
        if node < tips:
            order.append(node)
        else:
            stack += found.children[node - tips].tolist()
    heights, lines = np.zeros(len(found.times)), []
    heights[order] = range(tips)
    for node, pair in enumerate(found.children, tips):
        heights[node] = heights[pair].mean()
        lines.append(
            list(zip(found.times[[pair[0], node, node, pair[1]]], heights[pair.repeat(2)], strict=True))
        )
    ax.add_collection(LineCollection(lines, colors=BLACK, linewidths=0.8))
    likely = tips + np.flatnonzero(found.support[tips:] > 0.5)
    ax.hlines(heights[likely], *found.intervals[likely].T, color=BLUE, alpha=0.4, linewidth=3)
    labels = [literal(found.names[tip], 28) for tip in order] if tips <= LABELLED else []
    ax.set_yticks(range(len(labels)), labels, fontsize=7)
    ax.yaxis.tick_right()
    finish(ax, xlabel=f"time ago, {past.unit}", xlim=(1.03 * found.intervals[-1, 1], 0))


@pictures.register
def _of_ancestry(result: Ancestry) -> Pictures:
    return {
        "tmrca": Picture(tmrca),
        "mutations": Picture(mutations),
        "lineages": Picture(lineages),
        "tree": Picture(tree, trees.height_inches(result._sample)),
    }
