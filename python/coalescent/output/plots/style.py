"""The one style of all pictures. A function that draws ends with `finish`."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ticker import (
    AutoLocator,
    FuncFormatter,
    LogFormatterSciNotation,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    ScalarFormatter,
)
from numpy.typing import ArrayLike

from coalescent._util.wording import printable

# Okabe and Ito's palette for colour-blind readers.
BLUE, ORANGE, RED, BLACK = "#0072B2", "#E69F00", "#D55E00", "#000000"
PALETTE = (BLUE, ORANGE, "#009E73", RED, "#CC79A7", "#56B4E9", "#F0E442", BLACK)
GREY, PALE, WHITE = "#777777", "#BBBBBB", "#FFFFFF"
# No more than eight colours can be told apart by every reader, so further populations also get a symbol.
FILLS, SYMBOLS = (*PALETTE[:7], WHITE), (None, "o", "^", "s", "X", "*", "v", "D")
THETA = "θ = 4Nμ per locus"

_MULTIPLES = ((1e9, "billion"), (1e6, "million"), (1e3, "thousand"))
_YEARS = re.compile(r"(?<=, )years\b|^years\b")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def literal(text: object, most: int = 40) -> str:
    """The user's text, which matplotlib would take for a formula between dollars, or hide after
    an underscore.
    """
    shown = printable(str(text)).replace("\n", " ")
    shown = shown if len(shown) <= most else shown[: most - 1] + "…"
    return " " * shown.startswith("_") + shown.replace("$", r"\$")


def width_points(labels: Sequence[str], size: float) -> float:
    """The width of the widest label, in letters of this size."""
    return size * max((sum(map(_advance, label)) for label in labels), default=0.0)


@cache
def _advance(letter: str) -> float:
    font = get_font(findfont(FontProperties()))
    font.set_size(100, 72)
    # A letter that the font lacks has the index of the box that is drawn for it.
    return font.load_glyph(font.get_char_index(ord(letter))).linearHoriAdvance / 65536 / 100


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def style_of(population: int) -> tuple[str, str | None]:
    """The fill and the symbol of a population, by its place in the sample."""
    return FILLS[population % len(FILLS)], SYMBOLS[population // len(FILLS) % len(SYMBOLS)]


def ink_on(fill: str) -> str:
    """The colour of what is written on this fill. Only the blue is too dark for black."""
    return WHITE if fill == BLUE else BLACK


def finish(ax: Axes, **settings: Any) -> None:
    """Applies the settings, writes the ticks as plain numbers, and adds a key if anything has a label.

    An axis labelled ``"quantity, years"`` counts in thousand or million years where that is shorter. Ticks
    that were set by hand are left as they are.
    """
    ax.set(**settings)
    ax.spines[["top", "right"]].set_visible(False)
    _plain_ticks(ax.xaxis, ax.get_xscale(), *sorted(ax.get_xlim()))
    _plain_ticks(ax.yaxis, ax.get_yscale(), *sorted(ax.get_ylim()))
    if ax.get_legend_handles_labels()[0] and not ax.get_legend():
        key(ax)


def key(ax: Axes, **settings: Any) -> None:
    """The legend, above the Axes, where it covers nothing. It has as many columns as fit."""
    labels = settings.get("labels") or ax.get_legend_handles_labels()[1]
    widths = [0.45 + width_points([label], 8.5) / 72 for label in labels]
    available = room(ax)[0] - 0.9
    columns = len(labels) if sum(widths) <= available else max(1, int(available / max(widths)))
    place: dict[str, Any] = {
        "loc": "lower left",
        "bbox_to_anchor": (0, 1),
        "borderaxespad": 0.4,
        "ncols": columns,
    }
    ax.legend(frameon=False, fontsize=8.5, columnspacing=1.2, handlelength=1.6, **place | settings)


def room(ax: Axes) -> tuple[float, float]:
    """About how many inches wide and high the Axes are with their labels, before the figure is laid out."""
    figure, cell = ax.figure.bbox, ax.get_subplotspec()
    if cell is None:
        return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi
    rows, columns = cell.get_gridspec().get_geometry()
    across, down = len(cell.colspan) / columns, len(cell.rowspan) / rows
    return across * figure.width / ax.figure.dpi, down * figure.height / ax.figure.dpi


def _plain_ticks(axis: Axis, scale: str, low: float, high: float) -> None:
    if type(axis.get_major_formatter()) not in (ScalarFormatter, LogFormatterSciNotation):
        return
    if scale == "log":
        span = high / low
        steps = (1, 2, 5) if span < 100 else (1,)
        axis.set_major_locator(MaxNLocator(4) if span < 5 else LogLocator(subs=steps, numticks=7))
        axis.set_minor_formatter(NullFormatter())
    elif type(axis.get_major_locator()) is AutoLocator:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    multiple, label = 1.0, axis.get_label_text()
    if scale == "linear" and high >= 1e4 and _YEARS.search(label):
        multiple, word = next(each for each in _MULTIPLES if high >= each[0])
        axis.set_label_text(_YEARS.sub(f"{word} years", label))
    axis.set_major_formatter(FuncFormatter(lambda value, _: plain_number(value / multiple)))


def plain_number(value: float) -> str:
    """A tick's value, such as 0.002, 20,000 or 2 million."""
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-5 <= size * (1 + 1e-9) < 1e12:
        power = math.floor(math.log10(size) + 1e-9)
        text = f"{value / 10**power:.4g}×10{str(power).translate(_RAISED)}".removeprefix("1×")
    elif size >= 1e6 and float(f"{value:.3g}") == round(value):
        multiple, word = next(each for each in _MULTIPLES if size >= each[0])
        text = f"{value / multiple:g} {word}"
    else:
        text = f"{value:,.9f}".rstrip("0").removesuffix(".")
    return text.replace("-", "−")


def scale_from_zero(ax: Axes, greatest: float) -> None:
    """An x axis that starts at 0 and is logarithmic from about 1 on, as suits growth rates."""
    ax.set_xscale("function", functions=(np.log1p, np.expm1))
    steps = (1, 2, 5) if greatest < 100 else (1, 3) if greatest < 2000 else (1,)
    ticks = [0, *(step * 10**power for power in range(8) for step in steps)]
    # Under fast growth the first tick would crowd the zero.
    ticks = [tick for tick in ticks if tick <= greatest and not (tick == 1 and greatest > 1e5)]
    ax.set_xticks(ticks, map(plain_number, ticks))
    ax.set_xlim(0, greatest)


def band(
    ax: Axes, x: ArrayLike, middle: ArrayLike, low: ArrayLike, high: ArrayLike, level: float, label: str
) -> None:
    """A curve within its interval."""
    ax.plot(x, middle, color=BLUE, label=label)
    ax.fill_between(x, low, high, color=BLUE, alpha=0.2, linewidth=0, label=interval_label(level))


def interval_label(level: float) -> str:
    return f"{100 * level:g}% interval"


def shade(ax: Axes, interval: tuple[float, float], level: float) -> None:
    """An interval, of which an open end reaches the edge of the picture."""
    edges = ax.get_xlim()
    ends = interval[0], min(interval[1], edges[1])
    ax.axvspan(*ends, color=ORANGE, alpha=0.18, linewidth=0, label=interval_label(level))
    ax.set_xlim(edges)


def focus(ax: Axes, interval: tuple[float, float], level: float) -> None:
    """Shades a density's interval, and cuts off the far tails around it."""
    low, high = interval
    ax.set_xlim(max(0, low - 0.4 * (high - low)), high + 0.4 * (high - low))
    shade(ax, interval, level)
