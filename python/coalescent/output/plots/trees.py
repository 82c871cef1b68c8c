"""The gene tree, to scale in mutations."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from coalescent._util.arrays import Floats
from coalescent.descriptive.overview import Overview
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLACK, PALE, finish, room, width_points
from coalescent.output.plots.tips import Tips
from coalescent.output.tree_diagram import TreeDiagram

NAMED_TIPS, NUMBERED_TIPS = 330, 45
# In points: the letters of a mutation's position, and the height of a row with and without them.
LETTERS, HIGH_ROW, LOW_ROW = 6.0, 16.0, 8.0
MAX_TREE_INCHES = 6.0


def _depths(diagram: TreeDiagram) -> Floats:
    """The mutations from the root to the end of each branch."""
    depths = np.zeros(len(diagram.branches))
    for index, branch in enumerate(diagram.branches):
        depths[index] = len(branch.mutations) + (depths[branch.parent] if index else 0)
    return depths


def _tips(diagram: TreeDiagram) -> Tips:
    tips = [branch for branch in diagram.branches if branch.rows]
    return Tips(
        [diagram.name(tip) for tip in tips],
        [diagram.count(tip) for tip in tips],
        [diagram.populations(tip) for tip in tips],
        list(diagram.sample.population_sizes),
        named=len(tips) <= NAMED_TIPS,
    )


def _numbered_inches(diagram: TreeDiagram) -> float:
    """The width at which the positions of neighbouring mutations do not touch."""
    labels = [label for branch in diagram.branches for label in _positions(diagram, branch.mutations)]
    return 1.03 * float(_depths(diagram).max()) * (width_points(labels, LETTERS) + 3) / 72


def _positions(diagram: TreeDiagram, mutations: list[int]) -> list[str]:
    """Fractions of a locus are cut to four digits."""
    return [text if text.isdigit() else f"{float(text):.4g}" for text in diagram.positions(mutations)]


def tree(diagram: TreeDiagram, ax: Axes) -> None:
    branches, depths, tips = diagram.branches, _depths(diagram), _tips(diagram)
    leaves = [index for index, branch in enumerate(branches) if branch.rows]
    heights, width, lines = np.zeros(len(branches)), max(depths.max(), 1), []
    heights[leaves] = range(len(leaves))
    stem = -0.02 * width if diagram.sample.gene_tree.rooted else 0
    for index, branch in reversed(list(enumerate(branches))):
        if branch.children:
            span = heights[[branch.children[0], branch.children[-1]]]
            heights[index] = span.mean()
            lines.append([(depths[index], span[0]), (depths[index], span[1])])
        start = depths[branch.parent] if index else stem
        lines.append([(start, heights[index]), (depths[index], heights[index])])
    row = tips.row_points(ax)
    guides = [[(depths[leaf], heights[leaf]), (1.01 * width, heights[leaf])] for leaf in leaves]
    ax.add_collection(LineCollection(guides if row > 4 else [], colors=PALE, linewidths=0.5, linestyles=":"))
    ax.add_collection(
        LineCollection(lines, colors=BLACK, linewidths=min(0.8, row / 4), capstyle="projecting")
    )
    marks = [
        (depths[index] - len(branch.mutations) + order + 0.5, heights[index], label)
        for index, branch in enumerate(branches)
        for order, label in enumerate(_positions(diagram, branch.mutations))
    ]
    tree_inches = room(ax)[0] - tips.width_inches - 0.25
    dot = min(3.5, 0.45 * row, 0.6 * 72 * max(tree_inches, 1) / width)
    ax.plot([x for x, _, _ in marks], [y for _, y, _ in marks], "o", color=BLACK, ms=dot, mew=0)
    ax.plot(depths[leaves], heights[leaves], "o", ms=min(4, 0.5 * row), mfc="white", mec=BLACK, mew=0.6)
    if row >= HIGH_ROW - 3 and _numbered_inches(diagram) <= tree_inches:
        for x, y, label in marks:
            ax.annotate(
                label, (x, y), (0, 2.5), textcoords="offset points", ha="center", va="bottom", size=LETTERS
            )
    tips.draw(ax)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    origin = "root" if diagram.sample.gene_tree.rooted else "commonest haplotype"
    finish(ax, xlim=(-0.02 * width, 1.02 * width), xlabel=f"mutations from the {origin}")


@pictures.register
def _of_diagram(result: TreeDiagram) -> Pictures:
    tips, needed = _tips(result), _numbered_inches(result)
    rows = len(tips.counts)
    is_numbered = rows <= NUMBERED_TIPS and needed <= MAX_TREE_INCHES
    row = HIGH_ROW if is_numbered or rows <= 15 else LOW_ROW
    height = max(tips.heading_inches, 0.3) + 0.8 + (max(rows * row / 72, 1) if tips.names else 8)
    width = tips.width_inches + 0.35 + max(needed if is_numbered else 0, 4.0)
    caption = (
        f"The gene tree. Each black dot is a mutation{', under its position' if is_numbered else ''}. Each "
        "open circle is a sampled haplotype, named after its first sequence."
    )
    if tips.headings:
        caption += " The columns show the populations in which it was found."
    return {"tree": Picture(tree, height, width, caption)}


@pictures.register
def _of_overview(result: Overview) -> Pictures:
    diagram = TreeDiagram(result.sample)
    return {"tree": _of_diagram(diagram)["tree"]._replace(draw=lambda _, ax: tree(diagram, ax))}
