"""Whole figures of results, for files and pages. No window is opened."""

import io
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from coalescent._util.extras import require
from coalescent._util.files import PathLike
from coalescent.errors import InputError
from coalescent.results.display import Displayed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")


def picture_format(path: PathLike) -> str:
    require("matplotlib", "plot")
    if (ending := Path(path).suffix[1:].lower()) not in FORMATS:
        raise InputError(f"a picture's name must end in .png, .svg or .pdf, unlike {path}")
    return ending


def figure_of(results: Mapping[str, Displayed], only: str | None = None) -> "Figure":
    """Every picture of each result, or those of ``only`` one kind, two to a row, under the result's title."""
    from coalescent.output.plots.pictures import pictures
    from coalescent.output.plots.style import literal

    panels = [
        (title, result, picture)
        for title, result in results.items()
        for kind, picture in pictures(result).items()
        if only in (None, kind)
    ]
    across, width = min(len(panels), 2), max(picture.width_inches for _, _, picture in panels)
    heights = [
        max(picture.height_inches for _, _, picture in panels[start : start + 2])
        for start in range(0, len(panels), 2)
    ]
    figure: Figure = require("matplotlib.figure", "plot").Figure(
        (width * across, sum(heights)), layout="constrained"
    )
    grid = figure.add_gridspec(math.ceil(len(panels) / 2), across, height_ratios=heights)
    for index, (title, result, picture) in enumerate(panels):
        ax = figure.add_subfigure(grid[index]).subplots()
        picture.draw(result, ax)
        ax.set_title(literal(title), loc="left")
        if heights[index // 2] > 1.5 * picture.height_inches:
            # A tall tree beside it would stretch it.
            ax.set(box_aspect=picture.height_inches / width, anchor="N")
    return figure


def rendered(figure: "Figure", ending: str) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes, which speaks for itself.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(out, format=ending, dpi=min(150, 30_000 / figure.get_figheight()))
    return out.getvalue()
