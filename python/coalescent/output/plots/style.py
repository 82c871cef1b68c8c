"""What all pictures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from coalescent._util.wording import printable

# Okabe and Ito's palette for colour-blind readers.
BLUE, ORANGE, RED, BLACK = "#0072B2", "#E69F00", "#D55E00", "#000000"
PALETTE = (BLUE, ORANGE, "#009E73", RED, "#CC79A7", "#56B4E9", "#F0E442", BLACK)
GREY = "#777777"
THETA = "θ = 4Nμ per locus"


def literal(text: object, most: int = 40) -> str:
    """The user's text, which matplotlib would take for a formula between dollars, or hide after
    an underscore.
    """
    shown = printable(str(text)).replace("\n", " ")
    shown = shown if len(shown) <= most else shown[: most - 1] + "…"
    return " " * shown.startswith("_") + shown.replace("$", r"\$")


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def finish(ax: Axes, **settings: Any) -> None:
    ax.set(**settings)
    ax.spines[["top", "right"]].set_visible(False)
    for axis, scale, (low, high) in (
        (ax.xaxis, ax.get_xscale(), ax.get_xlim()),
        (ax.yaxis, ax.get_yscale(), ax.get_ylim()),
    ):
        if scale == "log" and min(low, high) > 1e-4 and max(low, high) < 1e6:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if 1e-2 < high / low < 1e2 else (1,)))
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
            axis.set_minor_formatter(NullFormatter())
    if ax.get_legend_handles_labels()[0] and not ax.get_legend():
        ax.legend(frameon=False, fontsize="small")


def shade(ax: Axes, interval: tuple[float, float], level: float) -> None:
    """An interval, of which an open end reaches the edge of the picture."""
    edges = ax.get_xlim()
    ends = interval[0], min(interval[1], edges[1])
    ax.axvspan(*ends, color=ORANGE, alpha=0.18, linewidth=0, label=f"{100 * level:g}% interval")
    ax.set_xlim(edges)


def focus(ax: Axes, interval: tuple[float, float], level: float) -> None:
    """Shades a density's interval, and cuts off the far tails around it."""
    low, high = interval
    ax.set_xlim(max(0, low - 0.6 * (high - low)), high + 0.8 * (high - low))
    shade(ax, interval, level)
