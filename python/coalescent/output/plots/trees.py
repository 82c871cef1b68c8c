"""The gene tree."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

from coalescent._util.arrays import Floats
from coalescent.descriptive.overview import Overview
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLACK, GREY, PALETTE, RED, finish, literal
from coalescent.output.tree_diagram import TreeDiagram
from coalescent.samples.sample import Sample

LABELLED_MUTATIONS, LABELLED_TIPS = 60, 330


def _by_mutations(diagram: TreeDiagram) -> tuple[Floats, list[Floats]]:
    """Where each branch ends and its mutations lie, a unit apart, with the present at 0."""
    ends = np.zeros(len(diagram.branches))
    for index, branch in reversed(list(enumerate(diagram.branches))[1:]):
        ends[branch.parent] = max(ends[branch.parent], ends[index] + max(len(branch.mutations), 1))
    starts = [
        ends[each.parent] if each.parent >= 0 else ends[0] + len(each.mutations) for each in diagram.branches
    ]
    spans = zip(starts, ends, diagram.branches, strict=True)
    return ends, [np.linspace(start, end, 2 * len(each.mutations) + 1)[1::2] for start, end, each in spans]


def tree(diagram: TreeDiagram, ax: Axes) -> None:
    branches = diagram.branches
    ends, places = _by_mutations(diagram)
    tips = [index for index, branch in enumerate(branches) if branch.rows]
    heights = np.zeros(len(branches))
    heights[tips] = range(len(tips))
    width, lines = max(ends[0], places[0].max(initial=0)) or 1.0, []
    for index, branch in reversed(list(enumerate(branches))):
        if branch.children:
            span = heights[[branch.children[0], branch.children[-1]]]
            heights[index] = span.mean()
            lines.append([(ends[index], span[0]), (ends[index], span[1])])
        lines.append(
            [(ends[branch.parent] if index else 1.03 * width, heights[index]), (ends[index], heights[index])]
        )
    ax.add_collection(LineCollection(lines, colors=GREY, linewidths=0.8))
    few = diagram.sample.gene_tree.num_mutations <= LABELLED_MUTATIONS and len(tips) <= 40
    ax.plot(
        np.concatenate(places),
        np.repeat(heights, [each.size for each in places]),
        "o",
        color=RED,
        markersize=4 if few else 2,
    )
    for branch, at, height in zip(branches, places, heights, strict=True) if few else ():
        for place, label in zip(at, diagram.positions(branch.mutations), strict=True):
            ax.annotate(
                label,
                (place, height),
                (0, 3),
                textcoords="offset points",
                ha="center",
                fontsize=7,
                color=BLACK,
            )
    right = _populations(diagram, tips, width, ax)
    if len(tips) <= LABELLED_TIPS:
        labels = [
            f"{literal(diagram.name(branches[tip]), 28)} ({diagram.count(branches[tip]):,})" for tip in tips
        ]
        ax.set_yticks(range(len(tips)), labels, fontsize=8 if len(tips) <= 40 else 7)
    else:
        ax.set_yticks([])
    ax.yaxis.tick_right()
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_xticks([])
    ax.spines["bottom"].set_visible(False)
    finish(
        ax,
        xlim=(1.03 * width, right),
        ylim=(len(tips) - 0.4, -0.8),
        xlabel="not to scale in time\n(dots are mutations; counts are in brackets)",
    )


def _populations(diagram: TreeDiagram, tips: list[int], width: float, ax: Axes) -> float:
    """A bar at each tip, divided among the populations; the smallest share one colour. Returns
    its right end.
    """
    sizes = diagram.sample.population_sizes
    if not sizes:
        return 0.0
    colours = dict(zip(sorted(sizes, key=lambda label: -sizes[label]), PALETTE, strict=False))
    bars = []
    for height, tip in enumerate(diagram.branches[index] for index in tips):
        left = -0.01 * width
        for label, count in diagram.populations(tip).items():
            bars.append((height, -0.06 * width * count / diagram.count(tip), left, colours.get(label, GREY)))
            left += bars[-1][1]
    heights, lengths, lefts, shades = zip(*bars, strict=True)
    ax.barh(heights, lengths, 0.7, lefts, color=shades)
    keys = [Patch(color=shade, label=literal(label)) for label, shade in colours.items()]
    if len(sizes) > len(colours):
        keys.append(Patch(color=GREY, label="others"))
    ax.legend(handles=keys, frameon=False, fontsize="small", ncols=3, loc="lower left", bbox_to_anchor=(0, 1))
    return -0.075 * width


def tree_of_overview(overview: Overview, ax: Axes) -> None:
    tree(TreeDiagram(overview.sample), ax)


def height_inches(sample: Sample) -> float:
    """The height at which each tip's name can be read."""
    return min(max(1.2 + 0.13 * len(sample.counts), 3.6), 45.0)


@pictures.register
def _of_diagram(result: TreeDiagram) -> Pictures:
    return {"tree": Picture(tree, height_inches(result.sample))}


@pictures.register
def _of_overview(result: Overview) -> Pictures:
    return {"tree": Picture(tree_of_overview, height_inches(result.sample))}
