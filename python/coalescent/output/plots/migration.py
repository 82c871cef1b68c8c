"""The fitted model of several populations, and its parameters beside their priors."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch, Rectangle

from coalescent._util.digits import significant
from coalescent.inference.migration.result import Flow, Migration, Parameter
from coalescent.output.plots.names import short_names
from coalescent.output.plots.pictures import Picture, Pictures, pictures
from coalescent.output.plots.style import BLACK, BLUE, GREY, PALE, WHITE, finish, interval_label, style_of

# More arrows than this have no room for their numbers.
MOST_LABELLED, MOST_ROWS = 6, 60
SIZE = 8.5


def _value(parameter: Parameter) -> str:
    return significant(parameter.median, 2) if parameter.estimable else "?"


def _arrow(ax: Axes, flow: Flow, ends: np.ndarray, bend: float, scale: float) -> None:
    """Its width grows with the logarithm of 4Nm."""
    width = scale * float(np.clip(2 + math.log10(flow.median), 0.4, 4))
    style = {"color": BLACK, "linewidth": width} if flow.estimable else {"color": PALE, "linestyle": "--"}
    arrow = FancyArrowPatch(
        *ends, arrowstyle="-|>", mutation_scale=8 + 2 * width, connectionstyle=f"arc3,rad={bend}", **style
    )
    ax.add_patch(arrow)


def _islands(result: Migration, ax: Axes) -> None:
    """The populations in a ring, in which stepping stones leave one gap."""
    labels, count = list(result.theta), len(result.theta)
    turns = math.pi - 2 * math.pi * np.arange(count) / count - (count > 2) * math.pi / count
    centres = np.column_stack([np.cos(turns), np.sin(turns)])
    areas = np.array([theta.median for theta in result.theta.values()])
    radii = min(0.42, 0.55 * math.sin(math.pi / count)) * np.maximum(np.sqrt(areas / areas.max()), 0.15)
    for place, (name, theta) in enumerate(zip(short_names(labels, 18), result.theta.values(), strict=True)):
        fill = style_of(place)[0] if theta.estimable else WHITE
        ax.add_patch(Circle(centres[place], radii[place], facecolor=fill, edgecolor=GREY))
        outward = centres[place] if count > 2 else np.array([0.0, -1.0])
        across, up = (int(np.sign(round(1.6 * each))) for each in outward)
        x, y = centres[place] + outward * (radii[place] + 0.05)
        gap = "\n" if count <= 12 else ", "
        ax.text(
            x,
            y,
            f"{name}{gap}θ = {_value(theta)}",
            ha=("center", "left", "right")[across],
            va=("center", "bottom", "top")[up],
            fontsize=SIZE if count <= 12 else 6,
        )
    flows = result.distinct_flows()
    is_labelled = len(result.migration) <= MOST_LABELLED
    for flow in result.migration:
        source, destination = labels.index(flow.source), labels.index(flow.destination)
        along = centres[destination] - centres[source]
        along /= np.hypot(*along)
        aside = np.array([along[1], -along[0]]) * min(0.07, 0.2 / count)
        ends = (
            np.array(
                [centres[source] + along * radii[source], centres[destination] - along * radii[destination]]
            )
            + aside
        )
        _arrow(ax, flow, ends, 0.12 * is_labelled, 1.0 if is_labelled else min(1.0, 3 / count))
        if is_labelled:
            text = f"4Nm = {_value(flow)}" if count == 2 else _value(flow)
            x, y = ends.mean(axis=0) + (2.9 if count == 2 else 3.4) * aside
            ax.text(x, y, text, ha="center", va="center", fontsize=SIZE)
    if len(flows) == 1 and not is_labelled:
        ax.set_title(f"4Nm = {_value(flows[0][1])} {flows[0][0]}", fontsize=SIZE + 1)
    ax.set(xlim=(-1.9, 1.9), ylim=(-1.6, 1.6) if count > 2 else (-0.8, 0.55), aspect="equal")
    ax.set_axis_off()


def _split(result: Migration, ax: Axes, time: Parameter, before: Parameter) -> None:
    """Time runs down the page, and a population's width is its θ."""
    thetas, top = list(result.theta.values()), time.median
    widest = max(each.median for each in (*thetas, before))
    left, right, upper = (max(each.median / widest, 0.03) for each in (*thetas, before))
    names = short_names(list(result.theta), 18)
    height = min(max(1.5 * top, 1.1 * time.interval[1]), 3 * top)
    for place, (x, width) in enumerate([(-0.55 - left, left), (0.55, right)]):
        fill = style_of(place)[0] if thetas[place].estimable else WHITE
        ax.add_patch(Rectangle((x, 0), width, top, facecolor=fill, edgecolor=GREY))
    ax.add_patch(
        Rectangle(
            (-upper / 2, top), upper, height, facecolor=PALE if before.estimable else WHITE, edgecolor=GREY
        )
    )
    ax.plot([-0.55 - left, 0.55 + right], [top, top], color=GREY, linestyle="-" if time.estimable else "--")
    ax.text(
        upper / 2 + 0.05, (top + height) / 2, f"ancestral\nθ = {_value(before)}", va="center", fontsize=SIZE
    )
    if time.estimable:
        low, high = time.interval
        ax.errorbar(
            -1.68,
            top,
            [[top - low], [high - top]],
            fmt="o",
            color=BLACK,
            markersize=4,
            capsize=3,
            label=f"split, with its {interval_label(result.level)}",
        )
    else:
        ax.text(-0.55 - left, top, "split: not estimable", va="bottom", fontsize=SIZE)
    for flow in result.migration:
        side = 1 if flow.source == next(iter(result.theta)) else -1
        level = top * (0.44 + 0.2 * side)
        _arrow(ax, flow, np.array([[-0.53 * side, level], [0.53 * side, level]]), 0, 1.0)
        ax.annotate(
            f"4Nm = {_value(flow)}",
            (0, level),
            (0, 5),
            textcoords="offset points",
            ha="center",
            fontsize=SIZE,
        )
    ax.set_xticks(
        [-0.55 - left / 2, 0.55 + right / 2],
        [f"{name}\nθ = {_value(theta)}" for name, theta in zip(names, thetas, strict=True)],
    )
    ax.tick_params(axis="x", length=0)
    finish(ax, xlim=(-1.8, 1.7), ylim=(0, height), ylabel=f"time ago, {result.split_unit}")


def model(result: Migration, ax: Axes) -> None:
    if result.split_time and result.ancestral_theta:
        _split(result, ax, result.split_time, result.ancestral_theta)
    else:
        _islands(result, ax)


def _rows(result: Migration) -> list[tuple[str, str, Parameter]]:
    """Each size and flow, after its name and its kind."""
    short = dict(zip(result.theta, short_names(list(result.theta), 16), strict=True))
    rows = [(f"θ of {short[label]}", "theta", theta) for label, theta in result.theta.items()]
    if result.ancestral_theta:
        rows.append(("θ before the split", "ancestral_theta", result.ancestral_theta))
    for _, flow in result.distinct_flows():
        sign = {"full": "→", "symmetric": "↔"}.get(result.pattern)
        rows.append(
            (
                f"4Nm, {short[flow.source]} {sign} {short[flow.destination]}" if sign else "4Nm",
                "migration",
                flow,
            )
        )
    return rows[:MOST_ROWS]


def posteriors(result: Migration, ax: Axes) -> None:
    rows = _rows(result)
    for row, (_, kind, parameter) in enumerate(rows):
        key = (
            (f"the prior's {interval_label(result.level)}", f"median and {interval_label(result.level)}")
            if row == 0
            else (None, None)
        )
        ax.plot(
            result._priors[kind].interval(result.level),
            [row, row],
            color=PALE,
            alpha=0.5,
            linewidth=7,
            solid_capstyle="butt",
            label=key[0],
        )
        ax.plot(parameter.interval, [row, row], color=BLUE, label=key[1])
        ax.plot(
            parameter.median, row, "o", color=BLUE, markerfacecolor=BLUE if parameter.estimable else WHITE
        )
    ax.set_yticks(range(len(rows)), [name for name, _, _ in rows], fontsize=SIZE)
    finish(ax, xscale="log", ylim=(len(rows) - 0.4, -0.6), xlabel="θ per locus, or 4Nm")


@pictures.register
def _of_migration(result: Migration) -> Pictures:
    shape = "width" if result.split_time else "area"
    return {
        "model": Picture(
            model,
            3.8 if result.split_time else 2.4 if len(result.theta) == 2 else 5.2,
            caption=f"The fitted model, at the posterior medians. Each population's {shape} is in "
            "proportion to its θ. "
            "Arrows point the way that migrants go, forwards in time, and are wider for a higher 4Nm, "
            "where N is "
            "the size of the population that receives them. A question mark stands for a parameter that "
            "the data leave at its prior.",
        ),
        "posteriors": Picture(
            posteriors,
            1.3 + 0.24 * len(_rows(result)),
            caption="The posterior of each size and rate of migration, over its prior. A hollow point "
            "marks a parameter that the data leave at its prior.",
        ),
    }
