"""The summary tree, to scale in time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from coalescent._util.arrays import Floats
from coalescent.inference.ages.result import Ancestry
from coalescent.output.plots.pictures import Picture
from coalescent.output.plots.style import BLACK, BLUE, PALE, finish, interval_label, key
from coalescent.output.plots.timeline import Timeline
from coalescent.output.plots.tips import Tips
from coalescent.results.trees import SummaryTree
from coalescent.samples.sample import Sample

NAMED_TIPS, LIKELY, FIRM = 130, 0.5, 0.95


def _tips(sample: Sample, order: list[int]) -> Tips:
    names = sample.sequence_names
    rows = np.repeat(np.arange(len(sample.names)), sample.row_counts)[order]
    homes = [{sample.populations[row]: 1} for row in rows] if sample.populations else []
    return Tips(
        [names[tip] for tip in order],
        [1] * len(order),
        homes,
        list(sample.population_sizes),
        named=len(order) <= NAMED_TIPS,
    )


def _ladder(found: SummaryTree) -> list[int]:
    """The tips from the top, with the smaller side of each fork first."""
    tips, pairs = len(found.names), found.children.tolist()
    sizes = [1] * tips
    for first, second in pairs:
        sizes.append(sizes[first] + sizes[second])
    order, stack = [], [len(sizes) - 1]
    while stack:
        if (node := stack.pop()) < tips:
            order.append(node)
        else:
            stack += sorted(pairs[node - tips], key=lambda child: -sizes[child])
    return order


def fork_ages(found: SummaryTree) -> Floats:
    """A likely clade stands at its median age, and the other forks between those as in the drawn genealogy.

    The sequences of an unlikely clade mostly meet further back than its fork. At those ages, a set of equal
    sequences would look like a burst of growth.
    """
    ages, drawn, tips = found.times.copy(), found.drawn_times, len(found.names)
    # The oldest of the settled nodes below each fork, in the summary and in the draw.
    floors = np.column_stack([ages, drawn])
    unsettled = [node for node in range(tips, len(ages) - 1) if found.support[node] <= LIKELY]
    for node in unsettled:
        floors[node] = floors[found.children[node - tips]].max(axis=0)
    parents = np.zeros(len(ages), int)
    parents[found.children] = np.arange(tips, len(ages))[:, None]
    for node in reversed(unsettled):
        (floor, drawn_floor), parent = floors[node], parents[node]
        share = (drawn[node] - drawn_floor) / ((drawn[parent] - drawn_floor) or 1)
        ages[node] = floor + share * (ages[parent] - floor)
    return ages


def tree(past: Ancestry, ax: Axes) -> None:
    found = past.summary_tree()
    oldest = found.intervals[-1, 1]
    line = Timeline(past.unit, past.dates, oldest)
    order, times, count = _ladder(found), line.at(fork_ages(found)), len(found.names)
    tips, heights = _tips(past._sample, order), np.zeros(len(times))
    heights[order] = range(count)
    lines = []
    for node, pair in enumerate(found.children, count):
        heights[node] = heights[pair].mean()
        lines += [
            [(times[child], heights[child]), (times[node], heights[child]), (times[node], heights[node])]
            for child in pair
        ]
    row = tips.row_points(ax)
    ax.add_collection(LineCollection(lines, colors=BLACK, linewidths=np.clip(row / 6, 0.4, 0.8), zorder=2))
    if tips.names:
        # A tip that was sampled long ago ends far from its name.
        guides = [
            [(times[tip], heights[tip]), (line.at(0), heights[tip])] for tip in order if found.times[tip]
        ]
        ax.add_collection(LineCollection(guides, colors=PALE, linewidths=0.5, linestyles=":"))
    likely = count + np.flatnonzero(found.support[count:] > LIKELY)
    firm = found.support[likely] >= FIRM
    size = float(np.clip(0.65 * row, 2, 4.5))
    ax.hlines(
        heights[likely], *line.at(found.intervals[likely]).T, color=BLUE, alpha=0.35, linewidth=size, zorder=1
    )
    keys = {interval_label(found.level): Line2D([], [], color=BLUE, alpha=0.35, linewidth=4.5)}
    for nodes, fill, label in (
        (likely[firm], BLACK, f"support ≥ {FIRM}"),
        (likely[~firm], "white", f"support > {LIKELY}"),
    ):
        (keys[label],) = ax.plot(times[nodes], heights[nodes], "o", ms=size, mfc=fill, mec=BLACK, mew=0.6)
    tips.draw(ax)
    key(ax, handles=list(keys.values()), labels=list(keys))
    ax.set_xlim(*line.at([1.01 * oldest, -0.007 * oldest]))
    line.mark(ax.xaxis, "time ago")
    finish(ax)


def picture(past: Ancestry) -> Picture:
    tips = _tips(past._sample, list(range(past.n)))
    rows = max(min(past.n * 12, 440), past.n * 6.2, 100) / 72 if tips.names else 8
    caption = (
        "The summary tree: of the genealogies drawn, the one whose clades are best supported. A clade that "
        "is more likely than not has a dot at the median age of its common ancestor, and a bar for the "
        f"{interval_label(past.level)}. The data do not settle the other forks, which show one possibility."
    )
    if tips.headings:
        caption += " The columns show each sequence's population."
    return Picture(
        tree, max(tips.heading_inches, 0.3) + 0.8 + rows, max(6.2, 4.8 + tips.width_inches), caption
    )
