"""Whole figures of results, for files and pages. No window is opened."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from coalescent._util.extras import require
from coalescent._util.files import PathLike
from coalescent.errors import InputError
from coalescent.results.display import Displayed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from coalescent.output.plots.pictures import Picture

FORMATS = ("png", "svg", "pdf")
TITLE_INCHES = 0.3
# Journals ask for 300 dots an inch and for TrueType fonts. The salt makes an SVG the same on each run.
DOTS_PER_INCH, MAX_PIXELS = 300, 25e6
_SAVING = {"pdf.fonttype": 42, "svg.hashsalt": "coalescent"}


def picture_format(path: PathLike) -> str:
    require("matplotlib", "plot")
    if (ending := Path(path).suffix[1:].lower()) not in FORMATS:
        raise InputError(f"a picture's name must end in .png, .svg or .pdf, unlike {path}")
    return ending


def figure_of(results: Mapping[str, Displayed], only: str | None = None) -> "Figure":
    """Every picture of each result, or those of ``only`` one kind. Results of one type are compared."""
    from coalescent.output.comparison import compared
    from coalescent.output.plots.pictures import pictures

    if comparison := compared(results):
        results = {"": comparison}
    panels = [
        (title, result, picture)
        for title, result in results.items()
        for kind, picture in pictures(result).items()
        if only in (None, kind)
    ]
    if not panels:
        raise InputError("this result has no picture")
    return figure_with(panels)


def figure_with(panels: Sequence[tuple[str, Displayed, "Picture"]]) -> "Figure":
    """Pictures under their titles, in columns of equal height."""
    from coalescent.output.plots.names import short_names

    heights = [picture.height_inches + (TITLE_INCHES if title else 0) for title, _, picture in panels]
    columns = _columns(heights)
    widths = [max(panels[index][2].width_inches for index in column) for column in columns]
    height = max(sum(heights[index] for index in column) for column in columns)
    figure: Figure = require("matplotlib.figure", "plot").Figure((sum(widths), height))
    figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.08, hspace=0, wspace=0)
    titles = short_names([title for title, _, _ in panels], 50)
    for column, strip in zip(
        columns, figure.subfigures(1, len(columns), False, width_ratios=widths)[0], strict=True
    ):
        cells = strip.subfigures(len(column), 1, False, height_ratios=[heights[index] for index in column])
        for index, cell in zip(column, cells[:, 0], strict=True):
            _, result, picture = panels[index]
            picture.draw(result, cell.subplots())
            if titles[index]:
                cell.suptitle(titles[index], x=0.02, ha="left", fontsize=11, fontweight="bold")
    return figure


def _columns(heights: Sequence[float]) -> list[list[int]]:
    """Deals the panels out, the tallest first, to the number of columns that stretches them least."""

    def dealt(count: int) -> list[list[int]]:
        columns: list[list[int]] = [[] for _ in range(count)]
        for index in sorted(range(len(heights)), key=lambda index: -heights[index]):
            min(columns, key=total).append(index)
        return sorted(map(sorted, columns))

    def total(column: list[int]) -> float:
        return sum(heights[index] for index in column)

    def cost(columns: list[list[int]]) -> float:
        tallest = max(map(total, columns))
        # A figure is best about as high as it is wide, at some six inches a column.
        shape = tallest / (6 * len(columns))
        return tallest / min(map(total, columns)) + 0.2 * max(shape, 1 / shape)

    return min((dealt(count) for count in range(1, min(len(heights), 4) + 1)), key=cost)


def rendered(figure: "Figure", ending: str) -> bytes:
    out, (width, height) = io.BytesIO(), figure.get_size_inches()
    dots = min(DOTS_PER_INCH, (MAX_PIXELS / width / height) ** 0.5, 60_000 / max(width, height))
    with warnings.catch_warnings(), require("matplotlib", "plot").rc_context(_SAVING):
        # A name in a script that the font lacks is drawn as boxes, which speaks for itself.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(out, format=ending, dpi=dots)
    return out.getvalue()
