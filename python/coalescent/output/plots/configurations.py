"""The graph of a small sample's ancestral configurations, and the recursion's cache."""

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from coalescent.errors import InputError
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLUE, GREY, ORANGE, finish, room, width_points
from coalescent.workbench.recursion import Configuration, Recursion

MAX_DRAWN = 3000


def graph(recursion: Recursion, ax: Axes, theta: float = 1.0, mark: str = "genealogy") -> None:
    if mark not in ("genealogy", "singleton"):
        raise InputError(f"mark must be 'genealogy' or 'singleton', not {mark!r}")
    moves = recursion.graph(theta)
    levels: dict[int, list[Configuration]] = {}
    for each in sorted(moves, key=lambda each: (each.root, each.counts)):
        levels.setdefault(each.level, []).append(each)
    at = {
        each: (place - (len(row) - 1) / 2, level)
        for level, row in levels.items()
        for place, each in enumerate(row)
    }
    if mark == "genealogy":
        marked, label = (
            list(next(recursion.genealogies(theta)).moves),
            f"likeliest genealogy at θ = {theta:g}",
        )
    else:
        marked, label = [], "singleton subgraph"
        reached: set[Configuration] = set()
        sampled = {each.root: tuple((node, 1) for node, _ in each.counts) for each in levels[max(levels)]}
        for each in sorted(moves, key=lambda each: -each.level):
            if each in reached or each.counts == sampled[each.root]:
                marked += moves[each]
                reached.update(move.target for move in moves[each])
    for mutation, style, name in ((False, "solid", "coalescence"), (True, "dashed", "mutation")):
        edges = [
            (at[move.source], at[move.target])
            for row in moves.values()
            for move in row
            if move.is_mutation == mutation
        ]
        ax.add_collection(
            LineCollection(
                edges, colors=GREY, linewidths=0.6 if len(at) < 200 else 0.15, linestyles=style, label=name
            )
        )
    ax.add_collection(
        LineCollection(
            [(at[move.source], at[move.target]) for move in marked],
            colors=ORANGE,
            linewidths=2.5,
            alpha=0.7,
            label=label,
        )
    )
    ax.plot(*zip(*at.values(), strict=True), "o", color=BLUE, markersize=4 if len(at) < 200 else 1)
    # The margins take two sevenths of the width.
    widest, (across, down) = max(map(len, levels.values())), room(ax)
    has_width = width_points([*map(str, at)], 7) + 4 < 72 * (across - 0.7) / 1.4 / max(widest - 1, 1)
    for each, place in at.items() if has_width and 0.16 * len(levels) < down - 0.7 else ():
        ax.annotate(
            str(each).replace("_", " "),
            place,
            (0, 4),
            textcoords="offset points",
            ha="center",
            fontsize=7,
            bbox={"color": "white", "pad": 0.3, "alpha": 0.8},
        )
    ax.invert_yaxis()
    ax.margins(0.2, 0.05)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.spines["bottom"].set_visible(False)
    finish(ax, ylabel="events since the ancestor", xticks=[])


def cache(recursion: Recursion, ax: Axes) -> None:
    ax.plot([level.entries for level in recursion.profile], ".-", color=BLUE, label="configurations")
    ax.plot([level.hits for level in recursion.profile], ".--", color=ORANGE, label="hits in the cache")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    finish(ax, xlabel="events since the ancestor", ylabel="number")


@pictures.register
def _of_recursion(result: Recursion) -> Pictures:
    offered = {
        "cache": Picture(cache, caption="The configurations at each level, and how often one was met again.")
    }
    if result.num_configurations > MAX_DRAWN:
        return offered
    caption = "Every configuration that the sample's ancestors may have had, and the events between them."
    return {"graph": Picture(graph, 4.5, caption=caption)} | offered
